import { quote } from "../contract/errors.js";
import type { ScheduleFired } from "../contract/webhook.js";
import { DEFAULT_WORKFLOW } from "../core/defaults.js";
import { seeThrough } from "./callback.js";
import { type Outcome, outcomeOfError, Refusal, toResponse } from "./outcome.js";
import { type Platform, readPlatform } from "./platform.js";
import type { Runnable, ServeOptions, TicklessHandler } from "./serve-types.js";
import { Syncer } from "./sync.js";
import { pause } from "./transport.js";
import { verifyWebhook, WebhookError } from "./verify.js";

/** How long an answer waits for a sync, on a host that would otherwise freeze it. */
const SYNC_GRACE_MS = 3000;
const MAX_HEARTBEAT_MS = 60_000;

export function createHandler(runnables: Runnable[], options: ServeOptions): TicklessHandler {
  const byId = new Map<string, Runnable>();
  for (const runnable of runnables) {
    const { id } = runnable.declaration;
    if (byId.has(id)) throw new TypeError(`workflows: two have the id ${quote(id)}. Rename one.`);
    byId.set(id, runnable);
  }
  const syncer = new Syncer(runnables, options);

  function platformOf(env?: unknown, context?: unknown): Platform {
    const platform = readPlatform(env, context);
    return { ...platform, waitUntil: options.waitUntil ?? platform.waitUntil };
  }

  /** Resolves when the answer may go. */
  async function startSync(platform: Platform, request: Request, isSigned: boolean): Promise<void> {
    const syncing = syncer.syncIfDue(platform, request, isSigned);
    if (platform.waitUntil) platform.waitUntil(syncing);
    else if (platform.isServerless) await within(SYNC_GRACE_MS, syncing);
  }

  async function handle(request: Request, env?: unknown, context?: unknown): Promise<Response> {
    const platform = platformOf(env, context);
    if (request.method === "GET" || request.method === "HEAD") {
      const state = await syncer.syncIfDue(platform, request, false);
      const status = state.sync === "failed" ? 503 : 200;
      return Response.json(state, { status, headers: { "cache-control": "no-store" } });
    }
    if (request.method !== "POST")
      return new Response("Use POST or GET.", { status: 405, headers: { allow: "GET, POST" } });

    let syncing: Promise<void> | undefined;
    let outcome: Outcome;
    try {
      const secret = options.secret ?? platform.variable("TICKLESS_WEBHOOK_SECRET");
      const event = await verifyWebhook<Partial<ScheduleFired> | undefined>(request, secret);
      syncing = startSync(platform, request, true);
      outcome = await deliver(event, platform, request);
    } catch (error) {
      // A deployment with a new secret refuses deliveries until it has synced, so a refusal starts the sync too.
      syncing ??= startSync(platform, request, false);
      outcome =
        error instanceof WebhookError
          ? { status: "failed", error: error.message, httpStatus: error.status }
          : failure(error);
    }
    await syncing;
    return toResponse(outcome);
  }

  async function deliver(
    event: Partial<ScheduleFired> | undefined,
    platform: Platform,
    request: Request,
  ): Promise<Outcome> {
    const data = event?.type === "schedule.fired" ? event.data : undefined;
    if (typeof data?.workflow_id !== "string") {
      throw new Refusal(400, "This handler takes only schedule.fired events, in their envelope.", { retry: false });
    }
    const runnable = byId.get(data.workflow_id);
    // During a rollout the next attempt may reach a newer build, which has it.
    if (!runnable) throw new Refusal(404, `This app has no workflow ${quote(data.workflow_id)}.`, { retry: true });

    const job = await runnable.accept(data, platform, request);
    const stopped = new AbortController();
    const work = job.run(stopped.signal).catch(failure);
    const { answerWithinMs, declaration } = runnable;
    if (answerWithinMs === undefined || (platform.isServerless && !platform.waitUntil)) {
      const abort = (): void => stopped.abort(request.signal.reason);
      request.signal.addEventListener("abort", abort);
      return work.finally(() => request.signal.removeEventListener("abort", abort));
    }
    const early = answerWithinMs > 0 && (await within(answerWithinMs, work));
    if (early) return early;

    const timeoutSecs = declaration.execution_timeout_secs ?? DEFAULT_WORKFLOW.execution_timeout_secs;
    const heartbeatMs = Math.min(MAX_HEARTBEAT_MS, (timeoutSecs * 1000) / 3);
    const via = { fetch: options.fetch, headers: options.ticklessHeaders };
    const rest = seeThrough(work, data.callback_url, heartbeatMs, (reason) => stopped.abort(reason), via);
    platform.waitUntil?.(rest);
    return { status: "running", run_url: job.runUrl };
  }

  const members: Pick<TicklessHandler, keyof TicklessHandler> = {
    fetch: handle,
    GET: handle,
    POST: handle,
    sync: (syncOptions) => syncer.sync(platformOf(), syncOptions),
    async middleware(hono, next) {
      const request = hono.req.raw;
      const context = executionContextOf(hono);
      const platform = platformOf(hono.env, context);
      if (new URL(request.url).pathname === syncer.path(platform)) return handle(request, hono.env, context);
      await Promise.all([startSync(platform, request, false), next()]);
      return undefined;
    },
  };
  return Object.assign(handle, members);
}

function failure(error: unknown): Outcome {
  if (!(error instanceof Refusal)) console.error("Tickless: a delivery failed.", error);
  return outcomeOfError(error);
}

async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const ended = new AbortController();
  return Promise.race([work, pause(ms, ended.signal).then(() => undefined)]).finally(() => ended.abort());
}

/** Hono throws where the host has none. */
function executionContextOf(hono: { executionCtx: unknown }): unknown {
  try {
    return hono.executionCtx;
  } catch {
    return undefined;
  }
}
