// What skips, snoozes, days off and allowed hours make of a claimed execution.
import { isSkipped, snoozedRun } from "../../calendar/exceptions.js";
import { countOccurrences, nextOccurrence } from "../../calendar/occurrences.js";
import { isTimeOfPattern, movedIntoPast, withOneOffMoved } from "../../calendar/working-time/replan.js";
import { firingOf, isRestricted, nextAllowed, zoneOf } from "../../calendar/working-time/restricted.js";
import { localDate } from "../../calendar/zones/time.js";
import { iso } from "../../core/time.js";
import type { ClaimedExecution } from "../../store/executions/claim.js";
import type { Outcome } from "../../store/executions/settle.js";

/** P6: a row for each occurrence that a snooze replaces would keep Neon awake if they were any closer than this. */
const SEPARATE_ROWS_FROM_MS = 15 * 60_000;

/** An outcome that needs no request. */
export interface Undelivered {
  outcome: Outcome;
  /** The occurrence to go on from, if that is not simply the following one. */
  next?: number | null;
  /** Its schedule goes on pointing at it. */
  stays?: true;
}

/** For an occurrence that is not to be sent at all. A run that has begun, or that was asked for again, is not looked at. */
export function findWithdrawal(execution: ClaimedExecution, now: number): Undelivered | null {
  const { trigger, is_snooze, scheduled_for, snoozed_until, calendar } = execution;
  if (!isFirstAttempt(execution)) return null;
  if (execution.replayed) {
    const wasSkipped = isLateOneOff(execution) && isSkipped(execution, scheduled_for);
    return wasSkipped ? skip(execution, "It was skipped on request.") : null;
  }
  if (is_snooze) return snoozedRun(execution) === null ? skip(execution, "It was skipped on request.") : null;
  if (trigger !== "schedule") return null;
  if (snoozed_until !== null && scheduled_for <= snoozed_until) return replacedBySnooze(execution, snoozed_until, now);
  if (isSkipped(execution, scheduled_for)) return skip(execution, "It was skipped on request.");
  return calendar.calendarId === undefined ? null : afterCalendarEdit(execution, now);
}

/** For an attempt that would start outside the allowed hours, or on a day off. */
export function findWait(execution: ClaimedExecution, now: number): Undelivered | null {
  const { trigger, is_snooze, replayed, calendar } = execution;
  if (!isRestricted(calendar) || (trigger === "manual" && (!is_snooze || isFirstAttempt(execution)))) return null;
  // Whoever asks for a backfill on a day off means that day.
  if (replayed && !calendar.hours && !isLateOneOff(execution)) return null;
  const opening = nextAllowed(calendar, now);
  return opening > now ? putOff(execution, opening) : null;
}

/** P9: that includes one whose drain died in silence, perhaps before it could write that the run was withdrawn. */
export function isFirstAttempt({ attempt, claimed_for, was_heard }: ClaimedExecution): boolean {
  if (claimed_for === "lapsed") return attempt === 1 && !was_heard;
  return attempt === (claimed_for === "deliver" ? 1 : 0);
}

/** Its time passed during a pause, or before it was set. Unlike a retry or a backfill, nobody asked for it by name. */
function isLateOneOff({ is_next, replayed, trigger }: ClaimedExecution): boolean {
  return replayed && is_next && trigger === "schedule";
}

function replacedBySnooze(execution: ClaimedExecution, until: number, now: number): Undelivered {
  const { calendar, claimed_for, scheduled_for, is_next } = execution;
  const skipped = skip(execution, `A snooze until ${iso(until)} stands in for it.`);
  const following = is_next && claimed_for !== "lapsed" ? nextOccurrence(calendar, scheduled_for) : null;
  if (following === null || following > until || following - scheduled_for >= SEPARATE_ROWS_FROM_MS) return skipped;
  // Until then, another snooze may still change how many they are.
  if (now < until) return { ...putOff(execution, until), stays: true };
  const { count, last } = countOccurrences(calendar, scheduled_for, until);
  const outcome = { ...skipped.outcome, missed_count: count + 1, missed_until: last ?? scheduled_for };
  return { outcome, next: nextOccurrence(calendar, until) };
}

/** The row may have been planned under working days that have been edited since. */
function afterCalendarEdit(execution: ClaimedExecution, now: number): Undelivered | null {
  const { calendar, scheduled_for, is_next } = execution;
  const dayOff = (): Undelivered => skip(execution, "An edit of its calendar took it off this day.");
  if (!is_next) return calendar.onDayOff === "skip" && firingOf(calendar, scheduled_for) === null ? dayOff() : null;
  if (calendar.kind !== "once") {
    if (nextOccurrence(calendar, scheduled_for - 1) === scheduled_for) return null;
    // One that is moved onto another occurrence has fired with it.
    const moved = movedIntoPast(calendar, scheduled_for, scheduled_for - 1);
    return moved.some((instant) => !isTimeOfPattern(calendar, instant)) ? miss(execution) : dayOff();
  }
  if (firingOf(calendar, calendar.askedAt ?? calendar.at) === null) return dayOff();
  const { at } = withOneOffMoved(calendar);
  const shift = localDate(at, zoneOf(calendar)) - localDate(calendar.at, zoneOf(calendar));
  if (shift < 0) return miss(execution);
  return shift > 0 && now < at ? { ...putOff(execution, at), stays: true } : null;
}

function skip({ claimed_for }: ClaimedExecution, reason: string): Undelivered {
  const error =
    claimed_for === "lapsed" ? `${reason} The scheduler was interrupted, and a request may have arrived.` : reason;
  return { outcome: { status: "skipped", error, quiet: true, unstarted: claimed_for === "deliver" } };
}

function miss({ claimed_for, scheduled_for }: ClaimedExecution): Undelivered {
  const error = "An edit of its calendar moved it into the past.";
  const unstarted = claimed_for === "deliver";
  return { outcome: { status: "missed", error, unstarted, missed_count: 1, missed_until: scheduled_for } };
}

function putOff({ claimed_for }: ClaimedExecution, due_at: number): Undelivered {
  return { outcome: { status: "pending", due_at, unstarted: claimed_for === "deliver" || claimed_for === "lapsed" } };
}
