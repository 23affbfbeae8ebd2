// The most that each contender can send, with everything on loopback and a consumer that answers at once.
import { format } from "../../scripts/rig/numbers.js";
import { withAny } from "../contenders/index.js";
import { type Bench, ON_LOOPBACK, PEERS } from "../context.js";
import { atOnce, type Round } from "../measure.js";
import type { Target } from "../report.js";
import { allDoing, alternate, medianOf, rateOf } from "../rounds.js";
import { bestPeer, judge, rowOf, showBursts } from "../tables.js";

export async function burstScenario(bench: Bench): Promise<void> {
  const names = ["tickless", "release-2", "tickless-node", ...PEERS, "workerd-loop"] as const;
  const work = { offsets: atOnce(bench.size(10_000)) };
  const title = `${format(work.offsets.length)} at once on loopback`;
  const results = await withAny(bench, names, ON_LOOPBACK, (all) => alternate(bench, title, allDoing(all, work), 2));
  showBursts(bench, title, results);

  const own = results.get("tickless");
  const peer = bestPeer(results, rateOf, Math.max);
  const rate = { name: `${title}: rate`, unit: "/s", is: "at least" } as const;
  judge(bench, own, rateOf, { ...rate, against: peer, bound: 1.4 });
  judge(bench, own, rateOf, { ...rate, against: rowOf(results, "workerd-loop", rateOf), bound: 0.45 });
  judge(bench, results.get("tickless-node"), rateOf, {
    ...rate,
    name: `${title}: rate on Node`,
    against: peer,
    bound: 1,
  });

  const atMost = (what: string, score: (rounds: Round[]) => number, bound: number, more?: Partial<Target>): void =>
    judge(bench, own, score, { name: `${title}: ${what}`, unit: "", is: "at most", bound, ...more });
  const postgresMs = (rounds: Round[]): number => medianOf(rounds, ({ cpu }) => cpu.postgres * 1000);
  atMost("PostgreSQL's CPU", postgresMs, 0.67, { unit: "ms", against: rowOf(results, "release-2", postgresMs) });
  atMost("messages", (rounds) => medianOf(rounds, ({ messages }) => messages), 50);
  atMost("queries", (rounds) => medianOf(rounds, ({ databaseCalls }) => databaseCalls), 500);
  atMost("in flight", (rounds) => Math.max(...rounds.map(({ peakInFlight }) => peakInFlight)), ON_LOOPBACK.inFlight);
}
