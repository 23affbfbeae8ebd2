// The precheck decides whether a claimed execution is sent, and gives an outcome to each one that is not.
import { expiredRun, type MissedRun, supersededRun } from "../../core/catch-up.js";
import { storable } from "../../core/json.js";
import { hasRetriesLeft } from "../../core/retry.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Advance, Outcome } from "../../store/executions/settle.js";
import { afterFailure } from "../delivery/outcomes.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { advancePast } from "./advance.js";
import { findWait, findWithdrawal, isFirstAttempt, type Undelivered } from "./precheck-calendar.js";

const SUPERSEDED = 'Overdue, and catch_up is "latest": a later occurrence ran instead.';

export interface Prechecked {
  /** The outcome is null if the execution is to be delivered. */
  outcome: Outcome | null;
  /** The advance is null if the schedule has moved on already, or must not move on yet. */
  advance: Advance | null;
}

/** This never throws, or one bad row would fail the whole claim. An error fails only this execution (P10). */
export function precheck(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow | undefined,
  now: number,
): Prechecked {
  let undelivered: Undelivered | null;
  try {
    undelivered = findObstacle(invocation, execution, workflow, now);
  } catch (cause) {
    undelivered = { outcome: failUnsent(execution, `Not sent: ${describeError(cause)}`) };
  }
  const outcome = undelivered?.outcome ?? null;
  if (!execution.is_next || undelivered?.stays) return { outcome, advance: null };
  const countsAsRun = outcome?.status !== "skipped" && outcome?.status !== "missed";
  const advance = advancePast(execution, countsAsRun, undelivered?.next);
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
  const alone = { count: 1, until: execution.scheduled_for, next: null };
  if (claimed_for === "expired") {
    const error = `Not started within expires_after_secs (${execution.expires_after_secs}).`;
    return miss(execution, execution.is_next ? expiredRun(execution, now) : alone, error);
  }

  if (claimed_for === "superseded") return miss(execution, alone, SUPERSEDED);
  const isUntried = execution.is_next && !execution.replayed && isFirstAttempt(execution);
  const superseded = isUntried && supersededRun(execution, now, invocation.settings.staleThresholdSecs * 1000);
  if (superseded) return miss(execution, superseded, SUPERSEDED);

  if (claimed_for === "skipped") {
    return { outcome: { status: "skipped", error: 'An earlier execution had not finished, and overlap is "skip".' } };
  }
  if (claimed_for !== "deliver") return { outcome: { status: "pending", parked: claimed_for, gate: execution.gate } };
  if (!workflow) return { outcome: failUnsent(execution, "Its workflow has been deleted.") };
  // The claim lets manual runs past a paused workflow. A snooze's run is stored as a manual one, but nobody asked for
  // it just now, so it must wait.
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
  // The retry has no backoff, because the consumer is not at fault and the run has already waited out its lease.
  const error = "The scheduler was interrupted before it recorded an answer. The request may have arrived.";
  return { status: hasRetriesLeft(execution) ? "pending" : "failed", due_at: now, error, report: { error } };
}
