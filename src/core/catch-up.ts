import { type Calendar, countOccurrences, nextOccurrence } from "../calendar/stepping.js";

export interface LateOccurrence {
  calendar: Calendar;
  scheduled_for: number;
  /** The occurrence plus its jitter. */
  ready_at: number;
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
}

/** A run of occurrences that go on record as one missed row, and the occurrence to carry on from. */
export interface MissedRun {
  count: number;
  until: number;
  next: number | null;
}

/** With `catch_up: "latest"`, an overdue occurrence gives way to the latest one that is due. */
export function supersededRun(late: LateOccurrence, now: number, staleAfterMs: number): MissedRun | null {
  if (late.catch_up !== "latest" || now - late.ready_at <= staleAfterMs) return null;
  const { count, last, beforeLast } = countOccurrences(late.calendar, late.scheduled_for, now - jitterOf(late));
  return count === 0 ? null : { count, until: beforeLast ?? late.scheduled_for, next: last };
}

/** An expired occurrence, with all those after it that have expired too. Lateness counts in whole seconds. */
export function expiredRun(late: LateOccurrence, now: number): MissedRun {
  const expiredUpTo = now - jitterOf(late) - ((late.expires_after_secs ?? 0) + 1) * 1000;
  const { count, last } = countOccurrences(late.calendar, late.scheduled_for, expiredUpTo);
  const until = last ?? late.scheduled_for;
  return { count: count + 1, until, next: nextOccurrence(late.calendar, until) };
}

function jitterOf(late: LateOccurrence): number {
  return late.ready_at - late.scheduled_for;
}
