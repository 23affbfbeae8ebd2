/** The one source of time and of waits, so that tests can replace both. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Calls back after a delay, and returns a function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}

export class TimeoutError extends Error {
  override readonly name = "TimeoutError";
}

/** Aborts the work's signal at the deadline, and rejects then even if the work ignores it. */
export function withTimeout<T>(clock: Clock, timeoutMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  return new Promise<T>((resolve, reject) => {
    const cancel = clock.after(timeoutMs, () => {
      const error = new TimeoutError(`no answer within ${timeoutMs / 1000} s`);
      reject(error);
      controller.abort(error);
    });
    work(controller.signal).then(resolve, reject).finally(cancel);
  });
}
