import { format, MB } from "../rig/numbers.js";

/** Taken once a second. The heap is measured after a full collection. */
export interface Sample {
  heap: number;
  resident: number;
}

/** The first third of a life is its warming up. A shorter life has too little after that. */
const MIN_SAMPLES = 12;
const ALLOWED_GROWTH: Sample = { heap: 2 * MB, resident: 48 * MB };
/** Lives of less than a minute are still warming up or catching up, so they can show only a gross leak. */
const SHORT_LIFE = { samples: 60, allowedGrowth: { heap: 8 * MB, resident: 48 * MB } };

/** The least in that third. Work in flight comes and goes, but a leak lifts the floor. */
function level(samples: Sample[], third: number): Sample {
  const part = samples.slice((samples.length * third) / 3, (samples.length * (third + 1)) / 3);
  return {
    heap: Math.min(...part.map(({ heap }) => heap)),
    resident: Math.min(...part.map(({ resident }) => resident)),
  };
}

/** Compares each life's last third with its middle one, and with the last third of the first life. */
export function judgeMemory(lives: Sample[][]): { rows: string[][]; faults: string[] } {
  const rows: string[][] = [];
  const faults: string[] = [];
  let first: Sample | undefined;
  const isShortRun = (lives[0]?.length ?? 0) < SHORT_LIFE.samples;
  const allowed = isShortRun ? SHORT_LIFE.allowedGrowth : ALLOWED_GROWTH;
  for (const [index, samples] of lives.entries()) {
    if (samples.length < MIN_SAMPLES) continue;
    const [middle, last] = [level(samples, 1), level(samples, 2)];
    first ??= last;
    for (const kind of ["heap", "resident"] as const) {
      for (const [since, before] of Object.entries({ "within it": middle, "since the first": first })) {
        const growth = last[kind] - before[kind];
        if (growth <= allowed[kind]) continue;
        faults.push(`life ${index + 1}: ${kind} memory grew by ${format(growth / MB, 1)} MB ${since}`);
      }
    }
    const sizes = [middle.heap, last.heap, middle.resident, last.resident].map((bytes) => format(bytes / MB, 1));
    rows.push([String(index + 1), String(samples.length), ...sizes]);
  }
  if (rows.length < 2) faults.push("fewer than two lives of the runtime gave enough samples");
  return { rows, faults };
}
