// Whether the cost of a backlog grows no faster than its size.
import { format } from "../../scripts/rig/numbers.js";
import { withWorker } from "../contenders/index.js";
import { type Bench, ON_LOOPBACK } from "../context.js";
import { atOnce, type Round } from "../measure.js";
import { alternate, medianOf, postgresMsOf } from "../rounds.js";
import { judge, rowOf, showBursts } from "../tables.js";

const TITLE = "Ten times as many at once";

export async function growthScenario(bench: Bench): Promise<void> {
  const few = bench.size(5000);
  const results = await withWorker(bench, ON_LOOPBACK, (contender) => {
    const turns = [few, 10 * few].map((count) => ({
      name: format(count),
      contender,
      work: { offsets: atOnce(count) },
    }));
    return alternate(bench, TITLE, turns, 1);
  });
  showBursts(bench, TITLE, results);
  const workerMsOf = (rounds: Round[]): number => medianOf(rounds, ({ cpu }) => cpu.sender * 1000);
  for (const [whose, score] of Object.entries({ PostgreSQL: postgresMsOf, workerd: workerMsOf })) {
    judge(bench, results.get(format(10 * few)), score, {
      name: `${TITLE}: ${whose}'s CPU`,
      unit: "ms",
      against: rowOf(results, format(few), score),
      is: "at most",
      bound: 12,
    });
  }
}
