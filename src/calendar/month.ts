// One schedule's runs, day by day. A day's runs are counted and not listed, so a frequent rule costs little.
import { type Planned, type Run, runsBetween } from "./agenda.js";
import { countUnskipped } from "./exceptions/skips.js";
import { SECOND } from "./units.js";
import { localDate, startOfDate } from "./zones/time.js";

export interface RunsOfDay {
  date: number;
  /** It may be a skipped one. */
  first: Run;
  /** How many will be sent. */
  count: number;
}

/** Up to this many runs of a day, it is cheaper to step through them than to count them. */
const STEPPED = 3;

/** The days in (after, until] on which a schedule has runs, by the dates of `zone`. */
export function* runsByDay(schedule: Planned, after: number, until: number, zone: string): Generator<RunsOfDay> {
  let runs = runsBetween(schedule, after, until, true);
  let run = runs.next().value;
  while (run && run.time <= until) {
    const first = run;
    const date = localDate(first.time, zone);
    const end = Math.max(startOfDate(date + 1, zone) - SECOND, first.time);
    let [count, last] = [0, first.time];
    for (let stepped = 0; run && run.time <= end && stepped < STEPPED; stepped++, run = runs.next().value) {
      count += Number(!run.isSkipped);
      last = run.time;
    }
    if (run && run.time <= end) {
      count += Math.min(countUnskipped(schedule, last, end), runsLeftAfter(schedule, last));
      runs = runsBetween(schedule, end, until, true);
      run = runs.next().value;
    }
    yield { date, first, count };
  }
}

function runsLeftAfter(schedule: Planned, time: number): number {
  const { runs_left, starts_at } = schedule;
  return runs_left === null ? Infinity : runs_left - countUnskipped(schedule, (starts_at ?? time) - 1, time);
}
