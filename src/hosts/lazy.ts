import { problemResponse } from "../http/problem.js";
import { createScheduler, type Scheduler, type SchedulerOptions } from "../scheduler.js";
import type { Environment } from "../settings.js";
import type { LogEntry, Tickless, TicklessOptions } from "./types.js";

/** How one runtime differs from the other. */
interface Runtime {
  environment(bindings: unknown): object;
  /** What settings that were given as an option still take from the bindings. */
  objectsIn?(bindings: unknown): Environment;
  wiring(env: Environment): Pick<SchedulerOptions, "host" | "fetch" | "hmac" | "openDriver" | "arrangement">;
}

export interface LazyTickless extends Tickless {
  schedulerFor(bindings: unknown): Scheduler;
}

/**
 * Reads the settings on first use. A build imports the app without its secrets, and a wrong setting must answer as a
 * problem rather than crash the app that Tickless is mounted in.
 */
export function lazyTickless(options: TicklessOptions, runtime: Runtime): LazyTickless {
  const log = options.log ?? ((entry: LogEntry): void => console[entry.level](JSON.stringify(entry)));
  const schedulers = new WeakMap<Environment, Scheduler>();
  const create = (env: Environment): Scheduler => createScheduler({ env, log, ...runtime.wiring(env) });
  function schedulerFor(bindings: unknown): Scheduler {
    const env = (options.env ?? runtime.environment(bindings)) as Environment;
    const scheduler = schedulers.get(env) ?? create(options.env ? { ...runtime.objectsIn?.(bindings), ...env } : env);
    schedulers.set(env, scheduler);
    return scheduler;
  }

  return {
    schedulerFor,
    async fetch(request: Request, bindings: unknown): Promise<Response> {
      try {
        return await schedulerFor(bindings).fetch(request);
      } catch (error) {
        return problemResponse(error, Date.now(), log);
      }
    },
    async tick(bindings: unknown): Promise<void> {
      await schedulerFor(bindings).tick();
    },
  };
}
