/**
 * A rule that fires at most daily has one run for each of its dates. An edit of its time or its zone must neither give a
 * date a second run, nor drop a date's run without a record (P1). Neither must a change of zone drop
 * a run of a rule that fires more often.
 */
import {
  type Calendar,
  DAY,
  firesMoreThanDaily,
  fromWall,
  isReadable,
  isSkipped,
  localDate,
  movesWallTimes,
  moveTo,
  nextOccurrence,
  occurrencesBetween,
  type Span,
  startOfDate,
  toWall,
  unskippedSpans,
  zoneOf,
} from "../../calendar/index.js";
import { isSameJson } from "../../core/json.js";
import type { ScheduleRow } from "../../store/schedules/read.js";

/** This long after a run, its date is over in every zone. */
const DATE_ENDS_WITHIN = 3 * DAY;
/** A change of zone shifts the clock by 26 hours at most, so it can pass over this many daily runs. */
const MOST_PASSED_OVER = 3;

export function isDailyEdit(old: Calendar, edited: Calendar): boolean {
  const isDaily = (calendar: Calendar): boolean =>
    calendar.kind !== "once" && isReadable(calendar) && !firesMoreThanDaily(calendar);
  return !isSameJson(old, edited) && isDaily(old) && isDaily(edited);
}

export function withoutServedDate(calendar: Calendar): Calendar {
  if (calendar.kind === "once") return calendar;
  const { served: _, ...rest } = calendar;
  return rest;
}

/** The edited calendar, told not to fire again on the date of the schedule's latest run. */
export function withServedDate(edited: Calendar, { calendar: old, last_run }: ScheduleRow, now: number): Calendar {
  if (edited.kind === "once" || old.kind === "once" || !isDailyEdit(old, edited)) return edited;
  if (last_run === null || last_run < now - DATE_ENDS_WITHIN) return edited;
  // A moved run says nothing about the date on which it fired, and its move keeps its own date from firing again.
  if (moveTo(old, last_run)) return edited;
  // A second run that the rule had all along, as an RDATE can give it, is not the edit's doing.
  if (nextOccurrence(edited, last_run) === nextOccurrence(old, last_run)) return edited;
  // After an earlier change of zone, the old calendar's zone is not the one in which that run fired.
  const served = old.served?.run === last_run ? old.served : { run: last_run, date: dateIn(old, edited, last_run) };
  return { ...edited, served };
}

/** The times to which an edit moves runs that were still to come, if those times have passed. */
export function movedIntoPast(current: ScheduleRow, edited: Calendar, now: number): Span[] {
  const { calendar: old, next_occurrence, last_run, skips, snoozed_until } = current;
  if (next_occurrence === null || next_occurrence <= now) return [];
  const exceptions = { calendar: edited, skips, snoozed_until };
  if (!isDailyEdit(old, edited)) {
    if (!movesWallTimes(old, edited)) return [];
    const moved = fromWall(toWall(next_occurrence, zoneOf(old)), zoneOf(edited));
    return unskippedSpans(exceptions, Math.max(moved - 1, current.last_occurrence ?? 0), now);
  }
  const dateBegins = startOfDate(dateIn(old, edited, next_occurrence), zoneOf(edited));
  const after = Math.max(dateBegins - 1, last_run ?? 0, snoozed_until ?? 0);
  return occurrencesBetween(edited, after, now, MOST_PASSED_OVER)
    .filter((time) => !isSkipped(exceptions, time) && !moveTo(edited, time))
    .map((time) => ({ first: time, last: time, count: 1 }));
}

/** The date of one of the old calendar's occurrences. An interval may have no zone of its own. */
function dateIn(old: Calendar, edited: Calendar, occurrence: number): number {
  return localDate(occurrence, old.timezone ?? zoneOf(edited));
}
