// When a failed attempt is tried again, and when it is not.
import { iso, slotOf } from "./time.js";

const MAX_BACKOFF_MS = 3_600_000;
const MAX_RETRY_AFTER_MS = 86_400_000;
const JITTER = 0.2;
/**
 * Automatic retries end once their backoffs would add up to more than this. Any other wait, such as a pause, a weekend, a
 * limit or an outage, does not count, or it could leave a run with hardly an attempt.
 */
const AUTOMATIC_RETRIES_MS = 86_400_000;
/** The next occurrence never stops the first few automatic retries, or a frequent schedule would get none. */
const SURE_RETRIES = 3;
/** An attempt that timed out may have done its work, so these are repeated less often than refusals. */
const MAX_TIMEOUTS = 8;

/** Attempts that have failed one after another. Each one's report carries this on, and a snooze ends it. */
export interface Failing {
  /** When the first of them failed. */
  since: number;
  /** How many of them ended without an answer or a callback in time. */
  timeouts: number;
  /** The milliseconds that the backoff or `Retry-After` has asked to wait after them, in all. */
  waited: number;
  /** If the last of them failed with its whole batch, how many executions that batch had. */
  batch_size?: number;
}

/** What is known of an execution that has had an attempt before its present one. */
export interface RetryHistory {
  /** The previous attempt's error, or null if the consumer snoozed it. */
  error: string | null;
  failing: Failing | null;
  /** The schedule's first occurrence after this execution became ready. */
  next_occurrence: number | null;
}

export interface RetryState {
  attempt: number;
  /** Attempts that do not count against `max_retries`. */
  earlier_attempts: number;
  /** Null means automatic. */
  max_retries: number | null;
  retry_delay_secs: number;
  expires_after_secs: number | null;
  /** The occurrence plus its jitter, or the time at which the run was asked for. */
  ready_at: number;
  retry_history: RetryHistory | null;
  /** It is null unless the execution is a sequence that has stored a step. */
  step_bytes: number | null;
}

/** Adds the present attempt's failure to those before it. Its retry would be at `due`. */
export function withFailure({ retry_history }: RetryState, now: number, timedOut: boolean, due: number): Failing {
  const { since = now, timeouts = 0, waited = 0 } = retry_history?.failing ?? {};
  return { since, timeouts: timeouts + Number(timedOut), waited: waited + Math.max(due - slotOf(now) * 1000, 0) };
}

/** The execution's final error if the attempt that has just failed is its last, or null if it is retried at `due`. */
export function finalError(state: RetryState, error: string, failing: Failing, due: number): string | null {
  const retry = state.attempt - state.earlier_attempts;
  if (state.max_retries !== null) return retry > state.max_retries ? error : null;
  if (failing.timeouts >= MAX_TIMEOUTS) return stopped(error, `${MAX_TIMEOUTS} attempts have timed out`);
  if (failing.waited > AUTOMATIC_RETRIES_MS) return stopped(error, "they last for a day");
  return errorIfOutdated(state, error, retry, due);
}

/**
 * The execution's final error if the present attempt is an automatic retry that must no longer start, or else null. A
 * pause, a limit or an outage can hold a retry back past the time that was planned for it.
 */
export function finalErrorAtStart(state: RetryState, start: number): string | null {
  const error = state.retry_history?.error;
  if (state.max_retries !== null || !error) return null;
  return errorIfOutdated(state, error, state.attempt - state.earlier_attempts - 1, start);
}

/** Whether the present attempt would be the execution's last if it failed as late as it can, by a timeout at `end`. */
export function mayBeLastAttempt(state: RetryState, end: number): boolean {
  const due = retryTime(state, end, 1);
  return finalError(state, "", withFailure(state, end, true, due), due) !== null;
}

/** `retry` counts from 1. Lateness counts in whole seconds, as it does for a first attempt. */
function errorIfOutdated(state: RetryState, error: string, retry: number, start: number): string | null {
  const { expires_after_secs, ready_at, retry_history, step_bytes } = state;
  // A sequence is meant to outlast its start, and its schedule's next occurrence does not do its remaining steps.
  if (step_bytes) return null;
  if (expires_after_secs !== null && start >= ready_at + (expires_after_secs + 1) * 1000) {
    return stopped(error, `the next would start past expires_after_secs, ${expires_after_secs}`);
  }
  const next = retry_history?.next_occurrence ?? Number.POSITIVE_INFINITY;
  if (retry <= SURE_RETRIES || start < next) return null;
  return stopped(error, `the schedule's next occurrence, at ${iso(next)}, comes first`);
}

function stopped(error: string, reason: string): string {
  return `${error} (No more retries: ${reason}.)`;
}

/** When to try again, on a whole second. `chance` lies in [0, 1). `Retry-After` can only lengthen the backoff. */
export function retryTime(state: RetryState, now: number, chance: number, retryAfter?: string | null): number {
  // Zero never doubles, so a day of automatic retries would be a request every second.
  const delaySecs = state.max_retries === null ? Math.max(state.retry_delay_secs, 1) : state.retry_delay_secs;
  const doubled = delaySecs * 1000 * 2 ** (state.attempt - state.earlier_attempts - 1);
  const backoff = Math.min(doubled * (1 + JITTER * chance), MAX_BACKOFF_MS);
  const asked = Math.min(readRetryAfter(retryAfter, now) ?? 0, MAX_RETRY_AFTER_MS);
  return slotOf(now + Math.max(backoff, asked)) * 1000;
}

/** The delay that a `Retry-After` asks for, in milliseconds: negative if its date has passed, null if it is no time. */
export function readRetryAfter(header: string | null | undefined, now: number): number | null {
  if (!header) return null;
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * 1000;
  // Date.parse takes almost anything for a date, and reads one without a zone in the host's.
  if (!/\d\d:\d\d|^\d{4}-\d\d-\d\d$/.test(header)) return null;
  const hasZone = /([a-z]|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(header);
  const delay = Date.parse(hasZone ? header : `${header}Z`) - now;
  return Number.isNaN(delay) ? null : delay;
}
