import type { Tickless, TicklessOptions } from "./types.js";
import { wireWorker } from "./worker-wiring.js";

export { TicklessClock } from "./clock-object.js";
export { TicklessSender } from "./sender-object.js";

interface WorkerContext {
  waitUntil(work: Promise<unknown>): void;
}

/** What `tickless` exports under the `workerd` condition. */
export function createTickless(options: TicklessOptions = {}): Tickless {
  const { fetch, tick } = wireWorker(options);
  return {
    fetch(request: Request, bindings: unknown, context: unknown): Promise<Response> {
      const response = fetch(request, bindings);
      // A caller that hangs up must not cut a write off between its commit and its arming.
      (context as WorkerContext | undefined)?.waitUntil(response);
      return response;
    },
    tick,
  };
}
