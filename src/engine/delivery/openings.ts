// Allowed hours and days off hold back an execution's later attempts, as they do its first.
import { isReadable, isRestricted, nextAllowed } from "../../calendar/stepping.js";
import type { ClaimedExecution } from "../../store/executions/claim.js";
import type { Outcome } from "../../store/executions/settle.js";

export type Restricted = Pick<
  ClaimedExecution,
  "calendar" | "trigger" | "is_snooze" | "replayed" | "is_next" | "step_bytes"
>;

/** The first instant from `time` on at which the execution may be attempted. */
export function openingFor(execution: Restricted, time: number): number {
  const { trigger, is_snooze, replayed, calendar } = execution;
  // Someone who starts a sequence by hand has asked for its first steps now, and not for the later ones at night.
  if (!isRestricted(calendar) || (trigger === "manual" && !is_snooze && !execution.step_bytes)) return time;
  // Someone who asks for a backfill on a day off wants it to run on that day.
  if (replayed && !calendar.hours && !isLateOneOff(execution)) return time;
  return nextAllowed(calendar, time);
}

/** Puts a planned attempt at its opening now, so that `next_attempt_at` shows when it will really start. */
export function atOpening<Plan extends Pick<Outcome, "due_at">>(execution: Restricted, outcome: Plan): Plan {
  const { calendar } = execution;
  // P10: an answer must be recorded even if this release cannot read the schedule's timing.
  if (outcome.due_at === undefined || !isRestricted(calendar) || !isReadable(calendar)) return outcome;
  return { ...outcome, due_at: openingFor(execution, outcome.due_at) };
}

/**
 * Whether this is a one-off whose time passed during a pause, or before it was set. Nobody asked for that very run, as
 * they do with a retry or a backfill, so skips and days off still apply to it.
 */
export function isLateOneOff({ is_next, replayed, trigger }: Restricted): boolean {
  return replayed && is_next && trigger === "schedule";
}
