// These outcomes follow from what a consumer reports, whether in its answer or in a callback.
import type { Callback } from "../../contract/executions.js";
import { storable } from "../../core/json.js";
import { type Failing, finalError, type RetryState, retryTime, withFailure } from "../../core/retry.js";
import { slotOf } from "../../core/time.js";
import type { Outcome } from "../../store/executions/settle.js";
import type { Invocation } from "../invocation.js";
import { atOpening, type Restricted } from "./openings.js";

export const MAX_SNOOZE_MS = 30 * 86_400_000;
const MAX_ERROR_LENGTH = 2000;

interface Failure {
  error: string;
  retryAfter?: string | null;
  /** No answer or callback came in time. */
  timedOut?: boolean;
  /** When to try again, in place of the backoff. */
  retryAt?: number;
}

/** Every failed attempt that may be retried comes through here. */
export function afterFailure(invocation: Invocation, state: RetryState & Restricted, failure: Failure): Outcome {
  const { error, retryAfter, timedOut = false, retryAt } = failure;
  const [now, chance] = [invocation.clock.now(), invocation.random()];
  function planRetry(from: RetryState): { due_at: number; failing: Failing } {
    const due_at = retryAt ?? retryTime(from, now, chance, retryAfter);
    return { due_at, failing: withFailure(from, now, timedOut, due_at) };
  }
  const { due_at, failing } = planRetry(state);
  const final = finalError(state, error, failing, due_at);
  // Only the store knows whether this attempt has stored a step, which would make this a first failure.
  const isLikeFirst = final === null && state.attempt - state.earlier_attempts === 1;
  const asFirst = { ...state, earlier_attempts: state.attempt - 1, retry_history: null };
  const afresh = isLikeFirst || state.max_retries === 0 ? undefined : atOpening(state, planRetry(asFirst));
  if (final !== null) return { status: "failed", error: final, afresh, report: { error } };
  return atOpening(state, { status: "pending", error, due_at, afresh, report: { error, failing } });
}

/** The outcome of a callback's body, which is also what a batch's answer has for each execution. */
export function outcomeOfReport(
  invocation: Invocation,
  state: RetryState & Restricted,
  executionTimeoutSecs: number,
  { status, error, retry, retry_after_secs }: Callback,
): Outcome {
  if (status === "snoozed") return atOpening(state, snoozedFor(invocation, (retry_after_secs ?? 0) * 1000));
  if (status === "waiting") return awaitingStep(invocation);
  const given = error ? storable(error, MAX_ERROR_LENGTH) : undefined;
  if (status === "failed") {
    const reason = given ?? "The consumer reported a failure.";
    return retry === false ? { status, error: reason } : afterFailure(invocation, state, { error: reason });
  }
  return status === "running" ? awaitingCallback(invocation, executionTimeoutSecs) : { status, error: given };
}

export function awaitingCallback({ clock }: Invocation, executionTimeoutSecs: number): Outcome {
  return { status: "running", due_at: (slotOf(clock.now()) + executionTimeoutSecs) * 1000 };
}

export function awaitingStep(invocation: Invocation): Outcome {
  return { ...snoozedFor(invocation, 0), waiting: true };
}

/** A snooze lasts at least a second, or a consumer could keep a drain spinning. */
export function snoozedFor({ clock }: Invocation, delayMs: number): Outcome {
  const due_at = slotOf(clock.now() + Math.max(delayMs, 1000)) * 1000;
  return { status: "pending", snoozed: true, due_at, report: { snoozed: true } };
}
