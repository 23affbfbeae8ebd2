// Whether speed and memory hold when there is more: more due, larger payloads, more stored.
import { randomBytes } from "node:crypto";
import { format } from "../../scripts/rig/numbers.js";
import { withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { type Bench, DEFAULT_IN_FLIGHT, ON_LOOPBACK } from "../context.js";
import { atOnce, measure, type Work } from "../measure.js";
import { peakHeapMb } from "../observe.js";
import { allDoing, alternate, rateOf } from "../rounds.js";
import { copiedOneOffs, storeDailySchedules } from "../seed.js";
import { judge, rowOf, showBursts } from "../tables.js";

/** With its JSON around it, just within the 256 KiB that a schedule may hold. */
const PAYLOAD_CHARACTERS = 256 * 1024 - 200;

/** Here all invocations share one isolate, to which Workers give 128 MB. */
export async function heapScenario(bench: Bench): Promise<void> {
  const params = { text: randomBytes(PAYLOAD_CHARACTERS).toString("base64").slice(0, PAYLOAD_CHARACTERS) };
  const [many, large] = [bench.size(20_000), bench.size(400)];
  const works: Record<string, Work<Tickless>> = {
    [`${format(many)} at once`]: { offsets: atOnce(many), loadMs: many * 0.1 },
    // They are 100 MB, and the consumer is slow enough for all to be in flight together.
    [`${format(large)} of 256 KiB`]: {
      offsets: atOnce(large),
      load: copiedOneOffs({ params }),
      loadMs: large * 4,
      answerMs: [100, 100] as const,
    },
  };
  await withWorker(
    bench,
    { ...ON_LOOPBACK, inFlight: DEFAULT_IN_FLIGHT },
    async (tickless) => {
      for (const [name, work] of Object.entries(works)) {
        bench.report.progress(`Heap: ${name}`);
        const measured = await peakHeapMb(tickless, () => measure(bench, tickless, work));
        bench.report.target({ name: `${name}: heap in use`, measured, unit: "MB", is: "under", bound: 64 });
      }
    },
    true,
  );
}

export async function storedScenario(bench: Bench): Promise<void> {
  const stored = bench.size(200_000);
  const work = { offsets: atOnce(bench.size(5000)) };
  const title = `${format(work.offsets.length)} at once, beside ${format(stored)} schedules and as many past runs`;
  const results = await withWorker(bench, ON_LOOPBACK, async (tickless) => {
    const rounds = async (name: string, loadMs?: number) =>
      [
        name,
        [
          ...(await alternate(bench, `${title}, ${name}`, allDoing([tickless], { ...work, loadMs }), 1)).values(),
        ].flat(),
      ] as const;
    const empty = await rounds("empty");
    await storeDailySchedules(tickless, stored);
    return new Map([empty, await rounds("stored", 4000)]);
  });
  showBursts(bench, title, results);
  const against = rowOf(results, "empty", rateOf);
  judge(bench, results.get("stored"), rateOf, {
    name: `${title}: rate`,
    unit: "/s",
    against,
    is: "at least",
    bound: 0.8,
  });
}
