// Whether speed and memory hold when there is more: more due, larger payloads, more stored.
import { randomBytes } from "node:crypto";
import { format, median } from "../../scripts/rig/numbers.js";
import { startTickless, type Tickless, WITHIN_48 } from "../contenders/tickless.js";
import type { Bench } from "../context.js";
import { atOnce, type Load, measure, type Round } from "../measure.js";
import { peakHeapMb, profiled } from "../observe.js";
import { spread } from "../report.js";
import { bursts, rateOf, repeat, showBursts, showLateness, steady, withWarm } from "../rounds.js";
import { copiedOneOffs, storeDailySchedules } from "../seed.js";
import { baselineBursts, baselineLateness } from "./compare.js";

/** With its JSON around it, just within the 256 KiB that a schedule may hold. */
const PAYLOAD_CHARACTERS = 256 * 1024 - 200;

interface HeapRun {
  name: string;
  /** Of the profile's file. */
  scenario: string;
  count: number;
  env: Record<string, string>;
  load(tickless: Tickless): Load;
  /** An invocation is to stay under 64 MB. Workers give the whole isolate 128. */
  heapBound: number;
  /** Adds a round that tells what is in use from what is garbage. */
  collects?: boolean;
}

function withHeap(bench: Bench, { name, scenario, count, env, heapBound, ...run }: HeapRun): Promise<Round[]> {
  return withWarm(bench, startTickless(bench, { env, inspect: true }), async (tickless) => {
    const load = run.load(tickless);
    // Teaches the benchmark how long this way of loading takes.
    if (count > 10_000) await measure(bench, tickless, atOnce(2000), load);
    const rounds: Round[] = [];
    const round = async (): Promise<number> => rounds.push(await measure(bench, tickless, atOnce(count), load));
    const peaks = await profiled(bench, tickless, scenario, () =>
      repeat(bench, name, () => peakHeapMb(tickless, round)),
    );
    showBursts(bench, name, [["tickless", rounds]]);
    console.log(`The isolate's peak heap, garbage included: ${spread(peaks)} MB.`);
    const target = { unit: "MB", is: "under", bound: heapBound } as const;
    bench.report.target({ ...target, name: `${name}: heap with garbage`, measured: median(peaks) });
    if (run.collects) {
      const measured = await peakHeapMb(tickless, () => measure(bench, tickless, atOnce(count), load), true);
      bench.report.target({ ...target, name: `${name}: heap in use`, measured });
    }
    return rounds;
  });
}

export async function largeScenario(bench: Bench): Promise<void> {
  const against = { name: format(bench.size(10_000)), value: rateOf(await baselineBursts(bench)) };
  const count = bench.size(100_000);
  const name = `${format(count)} due at once`;
  const rounds = await withHeap(bench, {
    name,
    scenario: "large",
    count,
    env: WITHIN_48,
    load: copiedOneOffs,
    heapBound: 64,
    collects: true,
  });
  bench.report.target({
    name: `${name}: rate`,
    measured: rateOf(rounds),
    unit: "/s",
    against,
    is: "at least",
    bound: 0.9,
  });
}

/** 100,000 such payloads would be 25 GB. Four hundred are 100 MB, which is already more than the heap may hold. */
export async function payloadScenario(bench: Bench): Promise<void> {
  const count = bench.size(400);
  const params = { text: randomBytes(PAYLOAD_CHARACTERS).toString("base64").slice(0, PAYLOAD_CHARACTERS) };
  const load = (tickless: Tickless): Load => copiedOneOffs(tickless, { params });
  const name = `${format(count)} of 256 KiB`;
  const runs = [
    { name: `${name}, one drain`, scenario: "payload-1", env: { TICKLESS_MAX_DRAINS: "1" }, heapBound: 64 },
    { name: `${name}, nine drains in one isolate`, scenario: "payload-9", env: WITHIN_48, heapBound: 128 },
  ];
  for (const run of runs) await withHeap(bench, { ...run, count, load, collects: true });
}

export async function storedScenario(bench: Bench): Promise<void> {
  const { report } = bench;
  const empty = { lateness: await baselineLateness(bench), rounds: await baselineBursts(bench) };
  const name = `${format(bench.size(1_000_000))} stored`;
  report.progress(`seeding ${name}`);
  async function startSeeded(): Promise<Tickless> {
    const tickless = await startTickless(bench);
    await storeDailySchedules(tickless, bench.size(1_000_000));
    return { ...tickless, clear: undefined };
  }
  const full = await withWarm(bench, startSeeded(), async (tickless) => ({
    lateness: await steady(bench, tickless),
    rounds: await profiled(bench, tickless, "stored", () => bursts(bench, tickless, bench.size(10_000))),
  }));

  const both = Object.entries({ empty, [name]: full });
  const latenessRows = both.map(([label, { lateness }]): [string, typeof lateness] => [label, lateness]);
  const burstRows = both.map(([label, { rounds }]): [string, Round[]] => [label, rounds]);
  showLateness(bench, `${name} schedules, and as many past executions: ten due a second`, latenessRows);
  showBursts(bench, `${name}: ${format(bench.size(10_000))} due at once`, burstRows);
  report.target({
    name: `${name}: p99`,
    measured: median(full.lateness.p99),
    unit: "ms",
    against: { name: "empty", value: median(empty.lateness.p99) },
    is: "at most",
    bound: 1.2,
  });
  const against = { name: "empty", value: rateOf(empty.rounds) };
  report.target({
    name: `${name}: rate`,
    measured: rateOf(full.rounds),
    unit: "/s",
    against,
    is: "at least",
    bound: 0.8,
  });
}
