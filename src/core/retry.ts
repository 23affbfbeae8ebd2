import { slotOf } from "./time.js";

const MAX_BACKOFF_MS = 3_600_000;
const MAX_RETRY_AFTER_MS = 86_400_000;
const JITTER = 0.2;

export interface RetryState {
  attempt: number;
  earlier_attempts: number;
  max_retries: number;
  retry_delay_secs: number;
}

export function hasRetriesLeft(state: RetryState): boolean {
  return state.attempt - state.earlier_attempts <= state.max_retries;
}

/** When to try again, on a whole second. `chance` lies in [0, 1). The consumer's `Retry-After` replaces the backoff. */
export function retryTime(state: RetryState, now: number, chance: number, retryAfter?: string | null): number {
  const doubled = state.retry_delay_secs * 1000 * 2 ** (state.attempt - state.earlier_attempts - 1);
  const backoff = Math.min(doubled * (1 + JITTER * chance), MAX_BACKOFF_MS);
  const asked = readRetryAfter(retryAfter, now);
  return slotOf(now + (asked === null ? backoff : Math.min(Math.max(asked, 1000), MAX_RETRY_AFTER_MS))) * 1000;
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
