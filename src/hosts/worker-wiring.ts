import { TicklessError } from "../contract/errors.js";
import { pick } from "../core/json.js";
import { CLOCK_CLASS, SENDER_CLASS } from "../engine/durable-objects.js";
import { alarmArrangement } from "../engine/wakeups/alarm/index.js";
import type { Scheduler } from "../scheduler.js";
import type { Environment } from "../settings.js";
import { type LazyTickless, lazyTickless } from "./lazy.js";
import type { TicklessOptions } from "./types.js";

/** Cloudflare constructs the objects itself, with only the bindings. So they take the options of the app's own call. */
let latest: LazyTickless | undefined;

export function wireWorker(options: TicklessOptions): LazyTickless {
  latest = lazyTickless(options, {
    environment: (bindings) => bindings ?? refuseMissingBindings(),
    objectsIn: (bindings) => pick((bindings ?? {}) as Environment, [SENDER_CLASS.binding, CLOCK_CLASS.binding]),
    wiring: (env) => ({
      host: "cloudflare",
      arrangement: env[CLOCK_CLASS.binding] === undefined ? undefined : alarmArrangement(),
    }),
  });
  return latest;
}

export function schedulerForObjects(bindings: unknown): Scheduler {
  return (latest ?? wireWorker({})).schedulerFor(bindings);
}

function refuseMissingBindings(): never {
  const reason = "Tickless got no bindings. Pass the Worker's env, as in fetch(request, env, ctx) and tick(env).";
  throw new TicklessError("misconfigured", reason);
}
