// These outcomes follow from what a consumer reports, whether in its answer or in a callback.
import type { Callback } from "../../contract/executions.js";
import { storable } from "../../core/json.js";
import { finalError, type RetryState, retryTime, withFailure } from "../../core/retry.js";
import { slotOf } from "../../core/time.js";
import type { Outcome } from "../../store/executions/settle.js";
import type { Invocation } from "../invocation.js";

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
export function afterFailure({ clock, random }: Invocation, state: RetryState, failure: Failure): Outcome {
  const { error, retryAfter, timedOut = false, retryAt } = failure;
  const now = clock.now();
  const due_at = retryAt ?? retryTime(state, now, random(), retryAfter);
  const failing = withFailure(state, now, timedOut, due_at);
  const final = finalError(state, error, failing, due_at);
  if (final !== null) return { status: "failed", error: final, report: { error } };
  return { status: "pending", error, due_at, report: { error, failing } };
}

/** The outcome of a callback's body, which is also what a batch's answer has for each execution. */
export function outcomeOfReport(
  invocation: Invocation,
  state: RetryState,
  executionTimeoutSecs: number,
  { status, error, retry, retry_after_secs }: Callback,
): Outcome {
  if (status === "snoozed") return snoozedFor(invocation, (retry_after_secs ?? 0) * 1000);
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

/** A snooze lasts at least a second, or a consumer could keep a drain spinning. */
export function snoozedFor({ clock }: Invocation, delayMs: number): Outcome {
  const due_at = slotOf(clock.now() + Math.max(delayMs, 1000)) * 1000;
  return { status: "pending", snoozed: true, due_at, report: { snoozed: true } };
}
