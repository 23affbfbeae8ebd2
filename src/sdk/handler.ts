import { quote } from "../contract/errors.js";
import type { ScheduleBatch, ScheduleFired } from "../contract/webhook.js";
import { DEFAULT_WORKFLOW } from "../core/defaults.js";
import { toBatchResponse } from "./batch-answer.js";
import { seeThrough } from "./callback.js";
import { type Outcome, outcomeOfError, Refusal, toResponse } from "./outcome.js";
import { within } from "./pause.js";
import type { Platform } from "./platform.js";
import type { Runnable, ServeOptions, TicklessHandler } from "./serve-types.js";
import type { Syncer } from "./sync.js";
import { verifyWebhook, WebhookError } from "./verify.js";

/** How long an answer waits for a sync, on a host that would otherwise freeze it. */
const SYNC_GRACE_MS = 3000;
const MAX_HEARTBEAT_MS = 60_000;

export function createHandler(runnables: Runnable[], options: ServeOptions, syncer: Syncer): TicklessHandler {
  const { settings } = syncer;
  const byId = new Map<string, Runnable>();
  for (const runnable of runnables) {
    const { id } = runnable.declaration;
    if (byId.has(id)) throw new TypeError(`workflows: two have the id ${quote(id)}. Rename one.`);
    byId.set(id, runnable);
  }

  /** Resolves when the answer may go. */
  async function startSync(platform: Platform, request: Request, isSigned: boolean): Promise<void> {
    const syncing = syncer.syncIfDue(platform, request, isSigned);
    if (platform.waitUntil) platform.waitUntil(syncing);
    else if (platform.isServerless) await within(SYNC_GRACE_MS, syncing);
  }

  async function handle(request: Request, env?: unknown, context?: unknown): Promise<Response> {
    const platform = settings.platformOfRequest(request, env, context);
    if (request.method === "GET" || request.method === "HEAD") {
      const state = await syncer.syncIfDue(platform, request, false);
      const status = state.sync === "failed" ? 503 : 200;
      return Response.json(state, { status, headers: { "cache-control": "no-store" } });
    }
    if (request.method !== "POST")
      return new Response("Use POST or GET.", { status: 405, headers: { allow: "GET, POST" } });

    let syncing: Promise<void> | undefined;
    let outcome: Outcome | Response;
    try {
      const event = await verifyWebhook<Partial<ScheduleFired | ScheduleBatch> | undefined>(
        request,
        settings.secret(platform),
      );
      syncing = startSync(platform, request, true);
      outcome = await deliver(event, platform, request);
    } catch (error) {
      // A deployment with a new secret refuses deliveries until it has synced, so a refusal starts the sync too.
      syncing ??= startSync(platform, request, false);
      if (error instanceof WebhookError) outcome = { status: "failed", error: error.message, httpStatus: error.status };
      else outcome = outcomeOfError(error);
      if (outcome.thrown) console.error("Tickless: a delivery failed.", error);
    }
    await syncing;
    return outcome instanceof Response ? outcome : toResponse(outcome);
  }

  async function deliver(
    event: Partial<ScheduleFired | ScheduleBatch> | undefined,
    platform: Platform,
    request: Request,
  ): Promise<Outcome | Response> {
    if (event?.type === "schedule.batch") return runBatch(event.data?.executions ?? [], platform, request);
    const data = event?.type === "schedule.fired" ? event.data : undefined;
    if (typeof data?.workflow_id !== "string") {
      throw new Refusal(400, "This handler takes only schedule.fired and schedule.batch events, in their envelope.", {
        retry: false,
      });
    }
    return run(data, platform, request).catch((error) => reported(outcomeOfError(error), data));
  }

  async function runBatch(
    executions: ScheduleFired["data"][],
    platform: Platform,
    request: Request,
  ): Promise<Response> {
    const id = executions[0]?.workflow_id ?? "";
    const runnable = byId.get(id);
    // During a rollout the next attempt may reach a newer build, or come singly once this build has synced.
    if (!runnable?.runBatch) {
      throw new Refusal(404, `This app has no workflow ${quote(id)} with a runBatch.`, { retry: true });
    }
    const outcomes = await runnable.runBatch(executions, platform, request.signal);
    const logged = new Set<unknown>();
    await Promise.all(
      executions.map((data) => {
        const outcome = outcomes.own.get(data.execution_id) ?? outcomes.shared;
        // One error can fail a thousand items, and the console shows it once.
        if (!outcome || (!options.onError && logged.has(outcome.thrown))) return undefined;
        logged.add(outcome.thrown);
        return reported(outcome, data);
      }),
    );
    return toBatchResponse(outcomes);
  }

  async function run(data: ScheduleFired["data"], platform: Platform, request: Request): Promise<Outcome> {
    const runnable = byId.get(data.workflow_id);
    // During a rollout the next attempt may reach a newer build, which has it.
    if (!runnable) throw new Refusal(404, `This app has no workflow ${quote(data.workflow_id)}.`, { retry: true });

    const via = { fetch: settings.options.fetch, headers: options.ticklessHeaders };
    const job = await runnable.accept(data, platform, request, via);
    const stopped = new AbortController();
    const work = job
      .run(stopped.signal)
      .catch(outcomeOfError)
      .then((outcome) => reported(outcome, data));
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
    const rest = seeThrough(work, data.callback_url, heartbeatMs, (reason) => stopped.abort(reason), via);
    platform.waitUntil?.(rest);
    return { status: "running", run_url: job.runUrl };
  }

  async function reported(outcome: Outcome, data: ScheduleFired["data"]): Promise<Outcome> {
    if (outcome.status !== "failed") return outcome;
    const heading = `Tickless: ${quote(data.workflow_id)} failed in ${data.execution_id}`;
    try {
      if (options.onError) await options.onError(outcome.thrown ?? new Error(outcome.error), data);
      else if (outcome.thrown) console.error("%s.", heading, outcome.thrown);
    } catch (error) {
      console.error("%s, and so did onError.", heading, outcome.thrown ?? outcome.error, error);
    }
    return outcome;
  }

  const members: Pick<TicklessHandler, keyof TicklessHandler> = {
    fetch: handle,
    GET: handle,
    POST: handle,
    sync: (syncOptions) => syncer.sync(settings.platform(), syncOptions),
    async middleware(hono, next) {
      const request = hono.req.raw;
      const context = executionContextOf(hono);
      const platform = settings.platformOfRequest(request, hono.env, context);
      if (new URL(request.url).pathname === settings.path(platform)) return handle(request, hono.env, context);
      await Promise.all([startSync(platform, request, false), next()]);
      return undefined;
    },
  };
  return Object.assign(handle, members);
}

/** Hono throws where the host has none. */
function executionContextOf(hono: { executionCtx: unknown }): unknown {
  try {
    return hono.executionCtx;
  } catch {
    return undefined;
  }
}
