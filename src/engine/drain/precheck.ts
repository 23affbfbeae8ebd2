// The precheck decides whether a claimed execution is sent, and gives an outcome to each one that is not.
import { isReadable, OverBudgetError } from "../../calendar/stepping.js";
import { expiredRun, type MissedRun, supersededRun } from "../../core/catch-up.js";
import { storable } from "../../core/json.js";
import { finalErrorAtStart } from "../../core/retry.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Advance, Outcome } from "../../store/executions/settle.js";
import { afterFailure } from "../delivery/outcomes.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { advancePast, pauseAt } from "./advance.js";
import { findWait, findWithdrawal, isFirstAttempt, type Undelivered } from "./precheck-calendar.js";

const REPLACED = "The schedule was given another time.";
const SEQUENCE_IN_BATCH = "It has steps, and its workflow now takes batches. Remove the batch, and retry it.";
const SUPERSEDED = 'Overdue, and catch_up is "latest": a later occurrence ran instead.';

export interface Prechecked {
  /** The outcome is null if the execution is to be delivered. */
  outcome: Outcome | null;
  /** Works out the advance. It is null if the schedule has moved on already, or must not move on yet. */
  planAdvance: (() => Advance) | null;
}

/** This never throws, or one bad row would fail the whole claim. An error fails only this execution (P10). */
export function precheck(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow | undefined,
  now: number,
): Prechecked {
  try {
    const undelivered = findObstacle(invocation, execution, workflow, now);
    const outcome = undelivered?.outcome ?? null;
    if (!execution.is_next || undelivered?.stays) return { outcome, planAdvance: null };
    const planAdvance = (): Advance => advancePast(execution, countsAsRun(outcome), undelivered?.next);
    return (!isReadable(execution.calendar) && findUnreadable(execution)) || { outcome, planAdvance };
  } catch (cause) {
    if (cause instanceof OverBudgetError && execution.is_next) {
      // The search for occurrences was too costly. Only the row that a schedule points at needs one, so the precheck is
      // repeated as if this were another row. The run that is due is then still sent, and the schedule pauses.
      const { outcome } = precheck(invocation, { ...execution, is_next: false }, workflow, now);
      return { outcome, planAdvance: () => pauseAt(execution, countsAsRun(outcome), cause) };
    }
    const outcome = failUnsent(execution, `Not sent: ${describeError(cause)}`);
    if (!execution.is_next) return { outcome, planAdvance: null };
    return findUnreadable(execution) ?? { outcome, planAdvance: () => advancePast(execution, true) };
  }
}

function countsAsRun(outcome: Outcome | null): boolean {
  return outcome?.status !== "skipped" && outcome?.status !== "missed";
}

/** A timing that cannot be read may hold a rule against this very run, so the run is not sent. */
function findUnreadable(execution: ClaimedExecution): Prechecked | null {
  const advance = advancePast(execution, false);
  if (!advance.pause_reason) return null;
  return {
    outcome: failUnsent(execution, `Its schedule was paused. ${advance.pause_reason}`),
    planAdvance: () => advance,
  };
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
  if (claimed_for === "replaced") return { outcome: { status: "cancelled", error: REPLACED } };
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
  // A consumer of batches knows no steps, and would do again the work of those that are done.
  if (workflow.batch && execution.steps) return { outcome: failUnsent(execution, SEQUENCE_IN_BATCH) };
  const outdated = finalErrorAtStart(execution, execution.send_at ?? now);
  if (outdated) return { outcome: failUnsent(execution, outdated) };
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
    return afterFailure(invocation, execution, { error, timedOut: true });
  }
  // The retry has no backoff, because the consumer is not at fault and the run has already waited out its lease.
  const error = "The scheduler was interrupted before it recorded an answer. The request may have arrived.";
  return afterFailure(invocation, execution, { error, timedOut: true, retryAt: now });
}
