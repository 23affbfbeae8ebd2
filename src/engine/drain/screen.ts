// What becomes of a claimed execution before any request is made.
import { expiredRun, type MissedRun, supersededRun } from "../../core/catch-up.js";
import { storable } from "../../core/json.js";
import { hasRetriesLeft } from "../../core/retry.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Advance, Outcome } from "../../store/executions/settle.js";
import { afterFailure } from "../delivery/outcomes.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { advancePast } from "./advance.js";
import { findWait, findWithdrawal, isFirstAttempt, type Undelivered } from "./screen-calendar.js";

export interface Screened {
  /** Null if it is to be delivered. */
  outcome: Outcome | null;
  /** Null if its schedule has moved on already. */
  advance: Advance | null;
}

/** It never throws: whatever goes wrong fails this execution alone (P10). */
export function screen(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow | undefined,
  now: number,
): Screened {
  let undelivered: Undelivered | null;
  try {
    undelivered = findObstacle(invocation, execution, workflow, now);
  } catch (cause) {
    undelivered = { outcome: failUnsent(execution, `Not sent: ${describeError(cause)}`) };
  }
  const outcome = undelivered?.outcome ?? null;
  if (!execution.is_next || undelivered?.stays) return { outcome, advance: null };
  const counts = outcome?.status !== "skipped" && outcome?.status !== "missed";
  const advance = advancePast(execution, counts, undelivered?.next);
  return { outcome: advance.error ? failUnsent(execution, advance.error) : outcome, advance };
}

function findObstacle(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow | undefined,
  now: number,
): Undelivered | null {
  const { claimed_for } = execution;
  const withdrawal = findWithdrawal(execution, now);
  if (withdrawal) return withdrawal;
  if (claimed_for === "lapsed") return { outcome: afterLapse(invocation, execution, now) };
  if (claimed_for === "expired") {
    const alone = { count: 1, until: execution.scheduled_for, next: null };
    const error = `Not started within expires_after_secs (${execution.expires_after_secs}).`;
    return miss(execution, execution.is_next ? expiredRun(execution, now) : alone, error);
  }

  const isUntried = execution.is_next && !execution.replayed && isFirstAttempt(execution);
  const superseded = isUntried && supersededRun(execution, now, invocation.settings.staleThresholdSecs * 1000);
  if (superseded) {
    return miss(execution, superseded, 'Overdue, and catch_up is "latest": a later occurrence ran instead.');
  }

  if (claimed_for === "skipped") {
    return { outcome: { status: "skipped", error: 'An earlier execution had not finished, and overlap is "skip".' } };
  }
  if (claimed_for !== "deliver") return { outcome: { status: "pending", parked: claimed_for, gate: execution.gate } };
  if (!workflow) return { outcome: failUnsent(execution, "Its workflow has been deleted.") };
  // The claim lets manual runs past a paused workflow, but a snooze was not asked for just now.
  if (workflow.paused && execution.is_snooze)
    return { outcome: { status: "pending", parked: "held", unstarted: true } };
  return findWait(execution, now);
}

function failUnsent({ claimed_for }: ClaimedExecution, error: string): Outcome {
  return { status: "failed", unstarted: claimed_for === "deliver", error: storable(error) };
}

function miss({ claimed_for }: ClaimedExecution, { count, until, next }: MissedRun, error: string): Undelivered {
  const unstarted = claimed_for === "deliver";
  return { next, outcome: { status: "missed", error, unstarted, missed_count: count, missed_until: until } };
}

function afterLapse(invocation: Invocation, execution: ClaimedExecution, now: number): Outcome {
  if (execution.was_heard) {
    const error = "The consumer sent no callback within execution_timeout_secs.";
    return { ...afterFailure(invocation, execution, error), report: { error } };
  }
  // The consumer is not at fault, and the lease was wait enough.
  const error = "The scheduler was interrupted before it recorded an answer. The request may have arrived.";
  return { status: hasRetriesLeft(execution) ? "pending" : "failed", due_at: now, error, report: { error } };
}
