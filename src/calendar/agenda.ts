// Merges what many schedules will send into one list, by time and then by schedule.
import { countUnskipped, type Exceptions, nextUnskipped, snoozedRun } from "./exceptions.js";
import { isReadable } from "./pattern.js";

export interface Planned extends Exceptions {
  id: number;
  /** Its next execution's occurrence, or the end of its pause. Null if only a snooze is left. */
  starts_at: number | null;
  runs_left: number | null;
}

export interface Place {
  time: number;
  id: number;
}

export interface AgendaEntry<Schedule> extends Place {
  schedule: Schedule;
  isSnooze: boolean;
}

function comparePlaces(a: Place, b: Place): number {
  return a.time - b.time || a.id - b.id;
}

/** The first `limit` runs strictly between two places. */
export function mergeRuns<Schedule extends Planned>(
  schedules: Schedule[],
  after: Place,
  before: Place,
  limit: number,
): AgendaEntry<Schedule>[] {
  type Head = { entry: AgendaEntry<Schedule>; runs: Generator<number, undefined> };
  const headOf = (schedule: Schedule, runs: Head["runs"]): Head[] => {
    const { value: time = Infinity } = runs.next();
    const entry = { time, id: schedule.id, schedule, isSnooze: time === schedule.snoozed_until };
    return comparePlaces(entry, before) < 0 ? [{ entry, runs }] : [];
  };
  const inOrder = (a: Head, b: Head): number => comparePlaces(a.entry, b.entry);
  let heads = schedules
    .filter(({ calendar }) => isReadable(calendar))
    .flatMap((schedule) => headOf(schedule, runsAfter(schedule, schedule.id > after.id ? after.time - 1 : after.time)));
  const entries: AgendaEntry<Schedule>[] = [];
  while (entries.length < limit) {
    const [first, ...rest] = heads.sort(inOrder).slice(0, limit - entries.length);
    if (!first) break;
    entries.push(first.entry);
    heads = [...rest, ...headOf(first.entry.schedule, first.runs)];
  }
  return entries;
}

function* runsAfter(schedule: Planned, after: number): Generator<number, undefined> {
  const { calendar, starts_at, runs_left } = schedule;
  const snooze = snoozedRun(schedule);
  if (snooze !== null && snooze > after) yield snooze;
  if (starts_at === null) return;
  // A one-off whose time passes during a pause runs when that ends.
  if (calendar.kind === "once" && calendar.at < starts_at && starts_at > after) yield starts_at;
  const isCounted = runs_left !== null && calendar.kind !== "once";
  let left = isCounted ? runs_left - countUnskipped(schedule, starts_at - 1, after) : Infinity;
  for (let run = nextUnskipped(schedule, Math.max(after, starts_at - 1)); run !== null && left-- > 0; ) {
    yield run;
    run = nextUnskipped(schedule, run);
  }
}
