// The most that each contender can send, with everything on loopback and a consumer that answers at once.
import { format } from "../../scripts/rig/numbers.js";
import { withAny } from "../contenders/index.js";
import { BATCH_SIZE, type Bench, ON_LOOPBACK, PEERS, TIMER } from "../context.js";
import { atOnce, type Round } from "../measure.js";
import type { Target } from "../report.js";
import { allDoing, alternate, medianOf, postgresMsOf, queriesOf, rateOf } from "../rounds.js";
import { bestPeer, judge, rowOf, showBursts } from "../tables.js";

const NAMES = [
  "tickless",
  "release-2",
  TIMER,
  ...PEERS,
  "workerd-loop",
  "tickless-batches",
  "pg-boss-batches",
] as const;

export async function burstScenario(bench: Bench): Promise<void> {
  const work = { offsets: atOnce(bench.size(10_000)) };
  const title = `${format(work.offsets.length)} at once on loopback`;
  const results = await withAny(bench, NAMES, ON_LOOPBACK, (all) => alternate(bench, title, allDoing(all, work), 2));
  showBursts(bench, title, results);

  const atLeast = (name: string, what: string, bound: number, against: Target["against"]): void =>
    judge(bench, results.get(name), rateOf, { name: `${title}: ${what}`, unit: "/s", is: "at least", bound, against });
  const peer = bestPeer(results, rateOf, Math.max);
  atLeast("tickless", "rate", 1.55, peer);
  atLeast(TIMER, "rate of tickless start", 1, peer);
  atLeast("tickless-batches", `rate in batches of ${BATCH_SIZE}`, 2, rowOf(results, "tickless", rateOf));

  const atMost = (what: string, score: (rounds: Round[]) => number, bound: number, more?: Partial<Target>): void =>
    judge(bench, results.get("tickless"), score, {
      name: `${title}: ${what}`,
      unit: "",
      is: "at most",
      bound,
      ...more,
    });
  atMost("PostgreSQL's CPU", postgresMsOf, 0.65, { unit: "ms", against: rowOf(results, "release-2", postgresMsOf) });
  atMost("messages", (rounds) => medianOf(rounds, ({ messages }) => messages), 50);
  atMost("queries", queriesOf, 500);
  atMost("in flight", (rounds) => Math.max(...rounds.map(({ peakInFlight }) => peakInFlight)), ON_LOOPBACK.inFlight);
}
