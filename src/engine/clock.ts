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
  return withTimeoutFromStart(clock, timeoutMs, (signal, start) => {
    start();
    return work(signal);
  });
}

/** The same for work that may wait before it begins. It calls `start` then, with the time that has already gone by. */
export function withTimeoutFromStart<T>(
  clock: Clock,
  timeoutMs: number,
  work: (signal: AbortSignal, start: (elapsedMs?: number) => void) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  return new Promise<T>((resolve, reject) => {
    let cancel = (): void => {};
    function start(elapsedMs = 0): void {
      cancel = clock.after(timeoutMs - elapsedMs, () => {
        const error = new TimeoutError(`no answer within ${timeoutMs / 1000} s`);
        reject(error);
        controller.abort(error);
      });
    }
    work(controller.signal, start)
      .then(resolve, reject)
      .finally(() => cancel());
  });
}
