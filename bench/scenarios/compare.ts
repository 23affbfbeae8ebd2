// Tickless beside the peers and the bare loops.
import { format, median } from "../../scripts/rig/numbers.js";
import { startPeer, startWorkerdLoop } from "../contenders/others.js";
import { startTickless } from "../contenders/tickless.js";
import { type Bench, type ContenderName, PEERS } from "../context.js";
import type { Contender, Round } from "../measure.js";
import { profiled } from "../observe.js";
import type { Target } from "../report.js";
import { bursts, type Lateness, medianOf, rateOf, showBursts, showLateness, steady, withWarm } from "../rounds.js";

/** Other scenarios are judged against these two, which are measured once in a run. */
const baseline: { steady?: Promise<Lateness>; bursts?: Promise<Round[]> } = {};

export function baselineLateness(bench: Bench): Promise<Lateness> {
  baseline.steady ??= withWarm(bench, startTickless(bench), (tickless) =>
    profiled(bench, tickless, "steady", () => steady(bench, tickless)),
  );
  return baseline.steady;
}

export function baselineBursts(bench: Bench): Promise<Round[]> {
  baseline.bursts ??= withWarm(bench, startTickless(bench), (tickless) =>
    profiled(bench, tickless, "burst", () => bursts(bench, tickless, bench.size(10_000))),
  );
  return baseline.bursts;
}

async function compare<Result>(
  bench: Bench,
  names: ContenderName[],
  ofTickless: (bench: Bench) => Promise<Result>,
  ofOther: (contender: Contender) => Promise<Result>,
): Promise<Map<ContenderName, Result>> {
  const results = new Map<ContenderName, Result>();
  for (const name of names) {
    const start = (): Promise<Contender> =>
      name === "workerd-loop" ? startWorkerdLoop(bench) : startPeer(bench, name);
    results.set(name, await (name === "tickless" ? ofTickless(bench) : withWarm(bench, start(), ofOther)));
  }
  return results;
}

/** The best of the peers that ran. */
function bestPeer<Result>(
  results: Map<ContenderName, Result>,
  score: (result: Result) => number,
  best: (...values: number[]) => number,
): Target["against"] {
  const peers = [...results].filter(([name]) => PEERS.some((peer) => peer === name));
  const value = best(...peers.map(([, result]) => score(result)));
  const [name] = peers.find(([, result]) => score(result) === value) ?? [];
  return name ? { name, value } : { name: "the best peer", value: undefined };
}

export async function steadyScenario(bench: Bench): Promise<void> {
  const names = bench.options.contenders.filter((name) => name !== "workerd-loop");
  const results = await compare(bench, names, baselineLateness, (contender) => steady(bench, contender));
  showLateness(bench, "Ten due a second", [...results]);
  const own = results.get("tickless");
  if (!own) return;
  const against = bestPeer(results, ({ p99 }) => median(p99), Math.min);
  const { report } = bench;
  report.target({
    name: "Ten a second: p99",
    measured: median(own.p99),
    unit: "ms",
    against,
    is: "at most",
    bound: 0.5,
  });
  report.target({ name: "Ten a second: early", measured: own.early, unit: "", is: "at most", bound: 0 });
}

export async function burstScenario(bench: Bench): Promise<void> {
  const { options, report } = bench;
  const count = bench.size(10_000);
  const results = await compare(bench, options.contenders, baselineBursts, (other) => bursts(bench, other, count));
  const name = `${format(count)} one-offs`;
  showBursts(bench, `${name} due at once`, [...results]);
  console.log("The peers send with Node's fetch, which limits the best of them. The two loops show how much of any");
  console.log("lead is the runtime's.");
  const own = results.get("tickless");
  if (!own) return;
  const loop = results.get("workerd-loop");
  const rate = { name: `${name}: rate`, measured: rateOf(own), unit: "/s", is: "at least" } as const;
  report.target({ ...rate, against: bestPeer(results, rateOf, Math.max), bound: 1.2 });
  report.target({ ...rate, against: { name: "workerd-loop", value: loop && rateOf(loop) }, bound: 0.6 });
  const atMost = (what: string, measured: number, bound: number): void =>
    report.target({ name: `${name}: ${what}`, measured, unit: "", is: "at most", bound });
  const [messages, calls] = [medianOf(own, (round) => round.messages), medianOf(own, (round) => round.databaseCalls)];
  atMost("QStash messages", messages, 50);
  atMost("database calls", calls, 500);
  atMost("in flight", Math.max(...own.map(({ peakInFlight }) => peakInFlight)), 48);
}
