import { type TestHost, testHost } from "./test-host.js";

type Timers = Pick<TestHost, "after">;

const REAL_TIMERS: Timers = {
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Waits on the scheduler's clock, which is virtual in a test. Ends early if the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return wait(testHost() ?? REAL_TIMERS, ms, signal);
}

/** For a wait inside a call that a test awaits: nothing would move a virtual clock meanwhile. */
export function pauseInRealTime(ms: number, signal?: AbortSignal): Promise<void> {
  return wait(REAL_TIMERS, ms, signal);
}

function wait(timers: Timers, ms: number, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const cancel = timers.after(ms, end);
    signal?.addEventListener("abort", end);
    function end(): void {
      cancel();
      signal?.removeEventListener("abort", end);
      resolve();
    }
  });
}

/** What the work gives, or undefined if it takes longer than this. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const ended = new AbortController();
  return Promise.race([work, pause(ms, ended.signal).then(() => undefined)]).finally(() => ended.abort());
}
