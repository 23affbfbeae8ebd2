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
  return slotOf(now + (readRetryAfter(retryAfter ?? "", now) ?? backoff)) * 1000;
}

function readRetryAfter(header: string, now: number): number | null {
  const delay = /^\d+(\.\d+)?$/.test(header)
    ? Number(header) * 1000
    : / GMT$/.test(header)
      ? Date.parse(header) - now
      : null;
  return delay === null || Number.isNaN(delay) ? null : Math.min(Math.max(delay, 1000), MAX_RETRY_AFTER_MS);
}
