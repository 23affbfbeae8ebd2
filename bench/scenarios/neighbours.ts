// What limits, other tenants and a hanging host cost, on loopback.
import { format, range } from "../../scripts/rig/numbers.js";
import { iso } from "../../src/core/time.js";
import { withKinds, withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { type Bench, DEFAULT_IN_FLIGHT, ON_LOOPBACK } from "../context.js";
import { atOnce, inSlots, latenessMs, measure, type Round } from "../measure.js";
import { allDoing, alternate, medianOf, rateOf } from "../rounds.js";
import { judge, rowOf, showBursts, showLateness } from "../tables.js";

const CONDITIONS = { ...ON_LOOPBACK, inFlight: DEFAULT_IN_FLIGHT };
const CAP = 20;
const QSTASH_PARALLELISM = 100;
const YEAR_MS = 365 * 86_400_000;

export async function capScenario(bench: Bench): Promise<void> {
  const title = `A cap of ${CAP}, and a consumer that takes 100 ms`;
  const work = { offsets: atOnce(bench.size(2000)), answerMs: [100, 100] as const };
  const results = await withKinds(bench, ["tickless"], CONDITIONS, async (kinds) => {
    for (const tickless of kinds) await tickless.putWorkflow("job", { max_concurrency: CAP });
    return alternate(bench, title, allDoing(kinds, work), 1);
  });
  showBursts(bench, title, results);
  for (const [name, rounds] of results) {
    if (rounds.some(({ peakInFlight }) => peakInFlight > CAP)) bench.report.faults.push(`${name} passed its cap`);
  }
  judge(bench, results.get("tickless"), rateOf, { name: `${title}: rate`, unit: "/s", is: "at least", bound: 150 });
}

export async function claimScenario(bench: Bench): Promise<void> {
  const count = bench.size(10_000);
  const title = `A claim beside ${format(count)} priorities and tenants that are not due`;
  const work = { offsets: inSlots(4, 5) };
  const run_at = iso(Date.now() + YEAR_MS);
  const distant = range(count).map((index) => ({ run_at, priority: index + 1, tenant_id: `tenant-${index}` }));
  const [alone, beside] = await withKinds(bench, ["tickless"], CONDITIONS, async (kinds) => {
    const before = await alternate(bench, "A claim alone", allDoing(kinds, work), 1);
    for (const tickless of kinds) await tickless.create(distant);
    return [before, await alternate(bench, title, allDoing(kinds, work), 1)];
  });
  const claimMs = (rounds: Round[] = []): number => medianOf(rounds, (round) => round.claimMs);
  const rows = [...alone.keys()].map((name) => [
    name,
    ...[alone, beside].map((each) => format(claimMs(each.get(name)), 1)),
  ]);
  bench.report.table(title, ["", "Alone, ms", "Beside them"], rows);
  const against = { value: rowOf(alone, "tickless", claimMs)?.value, name: "alone" };
  judge(bench, beside.get("tickless"), claimMs, { name: title, unit: "ms", against, is: "at most", bound: 1.5 });
}

export async function hangScenario(bench: Bench): Promise<void> {
  const { report, addresses, receiver } = bench;
  const count = bench.size(1000);
  const title = `Ten a second, beside ${format(count)} to a host that hangs`;
  async function load(tickless: Tickless, dues: number[]): Promise<void> {
    // Created first, so that they are ahead of the others in the second that they share.
    await tickless.create(range(count).map(() => ({ workflow_id: "hang", run_at: iso(dues[0] ?? 0) })));
    await tickless.load(dues);
  }
  await withWorker(bench, CONDITIONS, async (tickless) => {
    await tickless.putWorkflow("hang", { url: addresses.hangingUrl });
    const round = await measure(bench, tickless, {
      offsets: inSlots(5, 10),
      load,
      loadMs: 2 * count,
      isLeftRunning: true,
    });
    if ((await receiver.call("hanging")) === 0) throw new Error("No request was hanging, so the round shows nothing.");
    showLateness(bench, title, new Map([["tickless", [round]]]));
    report.target({ name: `${title}: p99`, measured: latenessMs([round], 0.99), unit: "ms", is: "under", bound: 2000 });
    const measured = tickless.counts.peakWakesInFlight;
    report.target({ name: `${title}: wakes at once`, measured, unit: "", is: "under", bound: QSTASH_PARALLELISM });
  });
}
