// These checks apply skips, moves, snoozes, days off and allowed hours to a claimed execution.
import {
  countOccurrences,
  firingOf,
  isOnChosenDate,
  isRestricted,
  isSkipped,
  isTimeOfPattern,
  localDate,
  movedIntoPast,
  movesOf,
  moveTo,
  nextOccurrence,
  snoozedRun,
  timeAskedFor,
  withOneOffMoved,
  zoneOf,
} from "../../calendar/stepping.js";
import { iso } from "../../core/time.js";
import type { ClaimedExecution } from "../../store/executions/claim.js";
import type { Outcome } from "../../store/executions/settle.js";
import { isLateOneOff, openingFor } from "../delivery/openings.js";

/**
 * Occurrences that a snooze replaces get a row each only if they are at least this far apart. Closer ones share a row,
 * because recording each on time would keep Neon awake (P6).
 */
const SEPARATE_ROWS_FROM_MS = 15 * 60_000;

/** An outcome that needs no request. */
export interface Undelivered {
  outcome: Outcome;
  /** The occurrence to go on from, if that is not simply the following one. */
  next?: number | null;
  /** The schedule does not advance, and goes on pointing at this execution. */
  stays?: true;
}

/**
 * Returns the outcome of an occurrence that a skip, a snooze or an edit of its calendar has withdrawn, or null. A run
 * that has begun, or that someone asked for again, is never withdrawn.
 */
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
  // Release 2 knows nothing of moves, and plans an occurrence at its usual time.
  if (movesOf(calendar).vacated.has(scheduled_for) && !moveTo(calendar, scheduled_for))
    return skip(execution, "It was moved to another time.");
  const isAsPlanned = calendar.calendarId === undefined || isOnChosenDate(calendar, scheduled_for);
  return isAsPlanned ? null : afterCalendarEdit(execution, now);
}

/** Puts off an attempt that would start outside the allowed hours or on a day off. Returns null if it may start. */
export function findWait(execution: ClaimedExecution, now: number): Undelivered | null {
  const { trigger, calendar, scheduled_for } = execution;
  if (!isRestricted(calendar)) return null;
  // Someone chose the time of a snooze or of a moved run.
  if (isFirstAttempt(execution) && (trigger === "manual" || moveTo(calendar, scheduled_for))) return null;
  const opening = openingFor(execution, now);
  return opening > now ? putOff(execution, opening) : null;
}

/**
 * A first attempt whose lease ended with no word from the consumer still counts as the first. Its drain may have died
 * before it could record a skip, and a retry would then send a run that the user had skipped (P9).
 */
export function isFirstAttempt({ attempt, claimed_for, was_heard, step_bytes }: ClaimedExecution): boolean {
  if (claimed_for === "lapsed") return attempt === 1 && !was_heard && !step_bytes;
  return attempt === (claimed_for === "deliver" ? 1 : 0);
}

function replacedBySnooze(execution: ClaimedExecution, until: number, now: number): Undelivered {
  const { calendar, claimed_for, scheduled_for, is_next } = execution;
  const skipped = skip(execution, `A snooze until ${iso(until)} stands in for it.`);
  const following = is_next && claimed_for !== "lapsed" ? nextOccurrence(calendar, scheduled_for, until) : null;
  if (following === null || following - scheduled_for >= SEPARATE_ROWS_FROM_MS) return skipped;
  // The row waits for the snooze to end, because another snooze could still change how many occurrences it covers.
  if (now < until) return { ...putOff(execution, until), stays: true };
  const { count, last } = countOccurrences(calendar, scheduled_for, until);
  const outcome = { ...skipped.outcome, missed_count: count + 1, missed_until: last ?? scheduled_for };
  return { outcome, next: nextOccurrence(calendar, until) };
}

/** The row may have been planned under working days that have been edited since. */
function afterCalendarEdit(execution: ClaimedExecution, now: number): Undelivered | null {
  const { calendar, scheduled_for, is_next } = execution;
  const dayOff = (): Undelivered => skip(execution, "An edit of its calendar took it off this day.");
  if (!is_next && moveTo(calendar, scheduled_for)) return null;
  if (!is_next) return calendar.onDayOff === "skip" && firingOf(calendar, scheduled_for) === null ? dayOff() : null;
  if (calendar.kind !== "once") {
    if (nextOccurrence(calendar, scheduled_for - 1, scheduled_for) === scheduled_for) return null;
    // An occurrence that the edit moved onto another one has fired with that one, so it was not missed.
    const moved = movedIntoPast(calendar, scheduled_for, scheduled_for - 1);
    const isMissed = (instant: number): boolean =>
      !isTimeOfPattern(calendar, instant) && !isSkipped(execution, instant);
    return moved.some(isMissed) ? miss(execution) : dayOff();
  }
  if (firingOf(calendar, timeAskedFor(calendar)) === null) return dayOff();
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
