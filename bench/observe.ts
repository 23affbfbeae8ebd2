// What a runtime's inspector can tell of a round.
import { mkdirSync, writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Inspector } from "../scripts/rig/inspector.js";
import { format, MB, percentile } from "../scripts/rig/numbers.js";
import type { Tickless } from "./contenders/tickless.js";
import type { Bench } from "./context.js";
import type { Contender } from "./measure.js";

const HEAP_SAMPLE_MS = 250;

/** The highest of four readings a second, in MB, of all the isolate's invocations together, each after a collection. */
export async function peakHeapMb(tickless: Tickless, work: () => Promise<unknown>): Promise<number> {
  const inspector = tickless.inspector as Inspector;
  const readings: number[] = [];
  let isWorking = true;
  async function watch(): Promise<void> {
    for (; isWorking; await sleep(HEAP_SAMPLE_MS)) {
      await inspector.send("HeapProfiler.collectGarbage");
      readings.push(await inspector.heapBytes());
    }
  }
  // The watch is not waited for: an idle isolate puts a collection off until its next request.
  await Promise.race([work(), watch()]).finally(() => {
    isWorking = false;
  });
  return percentile(readings, 1) / MB;
}

/** With --profile, saves a CPU profile of the work and prints where its samples fell. */
export async function profiled<T>(
  bench: Bench,
  { inspector }: Contender,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const folder = bench.options.profile;
  if (!folder || !inspector) return work();
  await inspector.send("Profiler.enable");
  await inspector.send("Profiler.start");
  const result = await work();
  const { profile } = await inspector.send<Profiler.StopReturnType>("Profiler.stop");
  const file = join(folder, `${name.replace(/\W+/g, "-")}.cpuprofile`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify(profile));
  writeFileSync(join(folder, "worker.js"), bench.release.script);

  const hits = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of profile.nodes) {
    const place = `${callFrame.functionName || "(anonymous)"}${callFrame.url ? `:${callFrame.lineNumber + 1}` : ""}`;
    hits.set(place, (hits.get(place) ?? 0) + hitCount);
  }
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0);
  const top = [...hits].sort(([, a], [, b]) => b - a).slice(0, 15);
  const rows = top.map(([place, count]) => [place, `${format((100 * count) / total, 1)}%`]);
  bench.report.table(file, ["Function and line", `Share of ${format(total)} samples`], rows);
  return result;
}
