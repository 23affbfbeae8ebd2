// Checks the prices in src/calendar/steps.ts against CPU time. Run it after changing a search:
//   npx tsx scripts/measure-calendar.ts [number of timings]
import fc from "fast-check";
import { countOccurrences, occurrencesBetween, resolveCalendar } from "../src/calendar/index.js";
import { STEP_LIMITS, STEPS_PER_MS, stepsTaken } from "../src/calendar/steps.js";
import type { Timing } from "../src/calendar/types.js";
import { DAY } from "../src/calendar/units.js";
import { TicklessError } from "../src/contract/errors.js";
import { costlyTiming, WORKING_DAYS } from "../test/calendar/costly-timings.js";

const NOW = Date.parse("2027-01-13T10:20:30Z");
/** Shorter work is lost in the noise of the timer and the garbage collector. */
const LEAST_STEPS = STEP_LIMITS.search / 2;

interface Sample {
  task: string;
  timing: Timing;
  steps: number;
  ms: number;
}

const samples: Sample[] = [];

function measure<Result>(task: string, timing: Timing, work: () => Result): Result | undefined {
  const [stepsBefore, cpuBefore] = [stepsTaken(), process.cpuUsage()];
  try {
    return work();
  } catch (error) {
    if (error instanceof TicklessError) return undefined;
    throw error;
  } finally {
    const { user, system } = process.cpuUsage(cpuBefore);
    samples.push({ task, timing, steps: stepsTaken() - stepsBefore, ms: (user + system) / 1000 });
  }
}

function measureAll(timings: Timing[]): void {
  for (const timing of timings) {
    const calendar = measure("write", timing, () => resolveCalendar(timing, { now: NOW, workingDays: WORKING_DAYS }));
    if (!calendar) continue;
    measure("preview", timing, () => occurrencesBetween(calendar, NOW, Infinity, 100));
    measure("catch-up", timing, () => countOccurrences(calendar, NOW, NOW + 365 * DAY));
  }
}

function show(title: string, { task, timing, steps, ms }: Sample): void {
  const short = JSON.stringify(timing).replace(/((?:[-*/\w]+,){3})(?:[-*/\w]+,)+/g, "$1…,");
  console.log(`${title}: ${ms.toFixed(0)} ms for ${steps} steps, ${task} of ${short}`);
}

// The first round only warms the compiler up.
measureAll(fc.sample(costlyTiming, { seed: 0, numRuns: 40 }));
samples.length = 0;
measureAll(fc.sample(costlyTiming, { seed: 1, numRuns: Number(process.argv[2] ?? 300) }));

const ratioOf = ({ steps, ms }: Sample): number => ms / (steps / STEPS_PER_MS);
const byRatio = samples.filter(({ steps }) => steps >= LEAST_STEPS).sort((a, b) => ratioOf(a) - ratioOf(b));
for (const share of [0, 0.5, 0.9, 1]) {
  const sample = byRatio[Math.round(share * (byRatio.length - 1))] as Sample;
  show(`At ${share * 100}%, ${ratioOf(sample).toFixed(2)} times its price`, sample);
}
for (const sample of samples.sort((a, b) => b.ms - a.ms).slice(0, 5)) show("Slowest", sample);
