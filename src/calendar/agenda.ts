// Merges what many schedules will send into one list, by time and then by schedule.
import { countUnskipped, isDroppedOneOff, isSkipped, nextUnskipped, snoozedRun } from "./exceptions/skips.js";
import type { Exceptions } from "./exceptions/stored.js";
import { nextOccurrence } from "./occurrences.js";
import { isReadable } from "./pattern.js";
import { OverBudgetError, type RequestBudget, STEP_LIMITS } from "./steps.js";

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
  isSkipped: boolean;
}

function comparePlaces(a: Place, b: Place): number {
  return a.time - b.time || a.id - b.id;
}

export interface Agenda<Schedule> {
  entries: AgendaEntry<Schedule>[];
  /** Whether the budget ended the list before its limit, so that more may follow its last entry. */
  isCutShort: boolean;
  /** The ids of the schedules whose first run could not be found within the budget. */
  leftOut: number[];
}

/** A schedule's runs that are not yet listed. */
interface Source<Schedule> {
  schedule: Schedule;
  runs: Generator<Run, undefined>;
  stepsLeft: number;
}

export type Run = { time: number; isSkipped: boolean };

type Head<Schedule> = { entry: AgendaEntry<Schedule>; source: Source<Schedule> };

/** The first `limit` runs strictly between two places. Skipped ones are listed only on request. */
export function mergeRuns<Schedule extends Planned>(
  schedules: Schedule[],
  after: Place,
  before: Place,
  limit: number,
  budget: RequestBudget,
  withSkipped = false,
): Agenda<Schedule> {
  // P10: costly rules may spend the whole budget, so each search keeps a share of a reserve that they cannot touch.
  const ownSteps = Math.min(STEP_LIMITS.quick, STEP_LIMITS.request / 2 / (schedules.length + limit));

  /** Empty if the schedule has no further run, and undefined if the search for it ran out of steps. */
  function headOf(source: Source<Schedule>): Head<Schedule>[] | undefined {
    const { schedule, runs, stepsLeft } = source;
    const spentBefore = budget.spent;
    try {
      const run = budget.within(budget.isSpent ? ownSteps : stepsLeft, () => runs.next().value);
      source.stepsLeft -= budget.spent - spentBefore;
      if (!run) return [];
      const entry = { ...run, id: schedule.id, schedule };
      return comparePlaces(entry, before) < 0 ? [{ entry, source }] : [];
    } catch (error) {
      if (error instanceof OverBudgetError) return undefined;
      throw error;
    }
  }

  const leftOut: number[] = [];
  let heads = schedules.flatMap((schedule) => {
    const runs = runsBetween(schedule, schedule.id > after.id ? after.time - 1 : after.time, before.time, withSkipped);
    const head = headOf({ schedule, runs, stepsLeft: STEP_LIMITS.schedule });
    if (!head) leftOut.push(schedule.id);
    return head ?? [];
  });
  const entries: AgendaEntry<Schedule>[] = [];
  while (entries.length < limit) {
    const [first, ...rest] = heads.sort((a, b) => comparePlaces(a.entry, b.entry)).slice(0, limit - entries.length);
    if (!first) break;
    entries.push(first.entry);
    const head = headOf(first.source);
    // The next page has a new budget, so ending here loses no run.
    if (!head) return { entries, isCutShort: true, leftOut };
    heads = [...rest, ...head];
  }
  return { entries, isCutShort: false, leftOut };
}

export function* runsBetween(
  schedule: Planned,
  after: number,
  until: number,
  withSkipped: boolean,
): Generator<Run, undefined> {
  const { calendar, starts_at, runs_left, snoozed_until } = schedule;
  if (!isReadable(calendar)) return;
  if (snoozed_until !== null && snoozed_until > after) {
    const isSnoozeSkipped = snoozedRun(schedule) === null;
    if (withSkipped || !isSnoozeSkipped) yield { time: snoozed_until, isSkipped: isSnoozeSkipped };
  }
  if (starts_at === null) return;
  // A one-off whose time passes during a pause runs when that ends, unless a snooze stands in for it.
  const isLate = calendar.kind === "once" && calendar.at < starts_at && calendar.at > (snoozed_until ?? 0);
  if (isLate && starts_at > after) yield { time: starts_at, isSkipped: false };
  if (isDroppedOneOff(calendar)) return;
  const isCounted = runs_left !== null && calendar.kind !== "once";
  let left = isCounted ? runs_left - countUnskipped(schedule, starts_at - 1, after) : Infinity;
  const following = (time: number): number | null =>
    withSkipped ? nextOccurrence(calendar, time, until) : nextUnskipped(schedule, time, until);
  let time = following(Math.max(after, starts_at - 1, snoozed_until ?? 0));
  while (time !== null && left > 0) {
    const run = { time, isSkipped: withSkipped && isSkipped(schedule, time) };
    yield run;
    if (!run.isSkipped) left--;
    time = following(time);
  }
}
