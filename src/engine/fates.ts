import { nextOccurrence } from "../core/calendar/occurrences.js";
import { expiredRun, type MissedRun, supersededRun } from "../core/catch-up.js";
import { hasRetriesLeft, type RetryState, retryTime } from "../core/retry.js";
import { slotOf } from "../core/time.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../store/claim.js";
import type { Advance, Fate } from "../store/settle.js";
import type { Invocation } from "./invocation.js";

type Occurrence = Pick<ClaimedExecution, "id" | "schedule_id" | "calendar" | "scheduled_for">;

/** A claimed execution that needs no request: what becomes of it, and the run that it stands for if it is missed. */
export interface Ruling {
  fate: Fate;
  missed?: MissedRun;
}

export function afterFailure(
  invocation: Invocation,
  state: RetryState,
  error: string,
  retryAfter?: string | null,
): Fate {
  if (!hasRetriesLeft(state)) return { status: "failed", error };
  return {
    status: "pending",
    error,
    due_at: retryTime(state, invocation.clock.now(), invocation.random(), retryAfter),
  };
}

export function awaitingCallback({ clock }: Invocation, executionTimeoutSecs: number): Fate {
  return { status: "running", due_at: (slotOf(clock.now()) + executionTimeoutSecs) * 1000 };
}

/** Moves a schedule past an execution. Skipped, missed and withdrawn ones do not count towards `max_runs`. */
export function advancePast(execution: Occurrence, counts: boolean, missed?: MissedRun): Advance {
  return {
    schedule_id: execution.schedule_id,
    execution_id: execution.id,
    next: missed ? missed.next : nextOccurrence(execution.calendar, execution.scheduled_for),
    runs: counts ? 1 : 0,
  };
}

/** Null if its schedule has moved on already. */
export function advanceOf(execution: ClaimedExecution, counts: boolean, missed?: MissedRun): Advance | null {
  return execution.is_next ? advancePast(execution, counts, missed) : null;
}

/** Null if the execution is to be delivered. */
export function ruleOn(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow | undefined,
  now: number,
): Ruling | null {
  const { verdict } = execution;
  if (verdict === "lapsed") return { fate: afterLapse(invocation, execution, now) };

  const unstarted = verdict === "deliver";
  if (verdict === "expired") {
    const alone = { count: 1, until: execution.scheduled_for, next: null };
    const error = `Not started within expires_after_secs (${execution.expires_after_secs}).`;
    return miss(execution.is_next ? expiredRun(execution, now) : alone, error, unstarted);
  }
  const isUntried = execution.is_next && !execution.replayed && execution.attempt === (unstarted ? 1 : 0);
  const superseded = isUntried && supersededRun(execution, now, invocation.settings.staleThresholdSecs * 1000);
  if (superseded)
    return miss(superseded, 'Overdue, and catch_up is "latest": a later occurrence ran instead.', unstarted);

  if (verdict === "skipped") {
    return { fate: { status: "skipped", error: 'An earlier execution had not finished, and overlap is "skip".' } };
  }
  if (verdict !== "deliver") return { fate: { status: "pending", parked: verdict } };
  return workflow ? null : { fate: { status: "failed", unstarted, error: "Its workflow has been deleted." } };
}

function miss(missed: MissedRun, error: string, unstarted: boolean): Ruling {
  return {
    missed,
    fate: { status: "missed", error, unstarted, missed_count: missed.count, missed_until: missed.until },
  };
}

function afterLapse(invocation: Invocation, execution: ClaimedExecution, now: number): Fate {
  if (execution.was_heard) {
    const error = "The consumer sent no callback within execution_timeout_secs.";
    return { ...afterFailure(invocation, execution, error), report: { error } };
  }
  // The consumer is not at fault, and the lease was wait enough.
  const error = "The scheduler was interrupted before it recorded an answer. The request may have arrived.";
  return { status: hasRetriesLeft(execution) ? "pending" : "failed", due_at: now, error, report: { error } };
}
