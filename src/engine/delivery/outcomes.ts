// These outcomes follow from what a consumer reports, whether in its answer or in a callback.
import { hasRetriesLeft, type RetryState, retryTime } from "../../core/retry.js";
import { slotOf } from "../../core/time.js";
import type { Outcome } from "../../store/executions/settle.js";
import type { Invocation } from "../invocation.js";

export const MAX_SNOOZE_MS = 30 * 86_400_000;

export function afterFailure(
  { clock, random }: Invocation,
  state: RetryState,
  error: string,
  retryAfter?: string | null,
): Outcome {
  if (!hasRetriesLeft(state)) return { status: "failed", error };
  return { status: "pending", error, due_at: retryTime(state, clock.now(), random(), retryAfter) };
}

export function awaitingCallback({ clock }: Invocation, executionTimeoutSecs: number): Outcome {
  return { status: "running", due_at: (slotOf(clock.now()) + executionTimeoutSecs) * 1000 };
}

/** A snooze lasts at least a second, or a consumer could keep a drain spinning. */
export function snoozedFor({ clock }: Invocation, delayMs: number): Outcome {
  const due_at = slotOf(clock.now() + Math.max(delayMs, 1000)) * 1000;
  return { status: "pending", snoozed: true, due_at, report: { snoozed: true } };
}
