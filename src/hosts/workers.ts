import { TicklessError } from "../contract/errors.js";
import { SENDER_CLASS } from "../engine/durable-objects.js";
import type { Environment } from "../settings.js";
import { lazyTickless } from "./lazy.js";
import type { Tickless, TicklessOptions } from "./types.js";

export { TicklessSender } from "./sender-object.js";

interface WorkerContext {
  waitUntil(work: Promise<unknown>): void;
}

/** What `tickless` exports under the `workerd` condition. */
export function createTickless(options: TicklessOptions = {}): Tickless {
  const { fetch, tick } = lazyTickless(options, {
    environment: (bindings) => bindings ?? refuseMissingBindings(),
    objectsIn: (bindings) => ({
      [SENDER_CLASS.binding]: (bindings as Environment | undefined)?.[SENDER_CLASS.binding],
    }),
    wiring: () => ({ host: "cloudflare" }),
  });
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

function refuseMissingBindings(): never {
  const reason = "Tickless got no bindings. Pass the Worker's env, as in fetch(request, env, ctx) and tick(env).";
  throw new TicklessError("misconfigured", reason);
}
