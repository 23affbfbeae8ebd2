/**
 * Where an app meets `tickless/testing`. The app may hold another copy of the SDK than the test does, so the two share
 * a registered symbol, which is set only while a test scheduler is open. Ask at each use, and keep no answer.
 */
export interface TestHost {
  /** They win over the app's own, so that a test never reaches production. */
  variables: Record<string, string>;
  /** Reaches the test scheduler, in process. */
  fetch(url: string, init: RequestInit): Response | Promise<Response>;
  now(): number;
  /** Calls back after a virtual delay, and returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

export const TEST_HOST = Symbol.for("tickless.testHost");

export function testHost(): TestHost | undefined {
  return Reflect.get(globalThis, TEST_HOST)?.();
}

export function currentTime(): number {
  return testHost()?.now() ?? Date.now();
}
