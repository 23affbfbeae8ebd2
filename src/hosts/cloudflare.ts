import { problemResponse } from "../http/problem.js";
import { createScheduler, type Scheduler } from "../scheduler.js";
import type { Environment } from "../settings.js";

interface WorkerContext {
  waitUntil(work: Promise<unknown>): void;
}

const schedulers = new WeakMap<Environment, Scheduler>();

function schedulerFor(env: Environment): Scheduler {
  const scheduler = schedulers.get(env) ?? createScheduler({ env, host: "cloudflare" });
  schedulers.set(env, scheduler);
  return scheduler;
}

export default {
  async fetch(request: Request, env: Environment, context: WorkerContext): Promise<Response> {
    try {
      const response = schedulerFor(env).fetch(request);
      // A caller that hangs up must not cut a write off between its commit and its arming.
      context.waitUntil(response);
      return await response;
    } catch (error) {
      return problemResponse(error, Date.now());
    }
  },

  async scheduled(_controller: unknown, env: Environment): Promise<void> {
    await schedulerFor(env).tick();
  },
};
