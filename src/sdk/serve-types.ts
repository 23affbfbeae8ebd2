import type { AppManifest, DeclaredWorkflow, SyncResult } from "../contract/apps.js";
import type { ScheduleFired } from "../contract/webhook.js";
import type { BatchOutcome } from "./batch.js";
import type { CallbackOptions } from "./callback.js";
import type { Outcome } from "./outcome.js";
import type { Platform, WaitUntil } from "./platform.js";
import type { Fetch } from "./transport.js";

/** What is left out comes from the variable named, in a Worker's bindings or in the process's environment. */
export interface ServeOptions {
  /** TICKLESS_APP. The name that the schedules are kept under. Default: made from the address. */
  app?: string;
  /** TICKLESS_APP_URL. Production's public address. Vercel, Netlify and Render tell it themselves. */
  url?: string;
  /** Where the handler is mounted, unless `url` has a path. Default `/api/tickless`. */
  path?: string;
  /** TICKLESS_WEBHOOK_SECRET. The first is synced, and all are accepted. */
  secret?: string | string[];
  /** TICKLESS_URL. */
  ticklessUrl?: string;
  /** TICKLESS_API_KEY. A sync needs the permission `workflows:write`, and `schedule()` `schedules:write`. */
  apiKey?: string;
  /** TICKLESS_DEPLOYED_AT, or the binding CF_VERSION_METADATA. The build's time, by which an older build yields. */
  deployedAt?: string | number | Date;
  /** Overrules the host on whether this deployment may sync. */
  production?: boolean;
  /** False leaves syncing to a deploy script. */
  autoSync?: boolean;
  /** Hears of each signed delivery, or item of a batch, that fails, in place of the console. The answer waits for it. */
  onError?: (error: unknown, delivery: ScheduleFired["data"]) => unknown;
  /** For a host whose own is not found. */
  waitUntil?: WaitUntil;
  /** Sent with every call to Tickless, as for a Tickless behind deployment protection. */
  ticklessHeaders?: Record<string, string>;
  fetch?: Fetch;
}

export interface SyncOptions {
  /** Only report what would change. */
  dryRun?: boolean;
  /** Sync even though a later build has, for a rollback, or though another app has this name. */
  force?: boolean;
  /** Production's public address, in place of the configured one. */
  url?: string;
}

export interface SyncReport extends SyncResult {
  /** Why nothing was synced. */
  skipped?: string;
}

interface HonoContext {
  req: { raw: Request };
  env: unknown;
  executionCtx: unknown;
}

type WebHandler = (request: Request, env?: unknown, context?: unknown) => Promise<Response>;

export interface TicklessHandler extends WebHandler {
  fetch: WebHandler;
  GET(request: Request): Promise<Response>;
  POST(request: Request): Promise<Response>;
  /** For Hono's `app.use`: serves the handler's path, and lets a request to any path start the sync. */
  middleware(context: HonoContext, next: () => Promise<void>): Promise<Response | undefined>;
  /** Makes Tickless's schedules match the code. A preview skips it. */
  sync(options?: SyncOptions): Promise<SyncReport>;
}

export type WorkflowSettings = Omit<DeclaredWorkflow, "id" | "schedule" | "method" | "body">;

export interface Job {
  /** Where the run can be seen, if that is known before it ends. */
  runUrl?: string;
  run(signal: AbortSignal): Promise<Outcome>;
}

/** A workflow as the handler sees it, whichever library defined it. */
export interface Runnable {
  declaration: AppManifest["workflows"][number];
  /** After this long the handler answers `running`, and reports by callback. Never, if undefined. */
  answerWithinMs: number | undefined;
  /** Throws if a declared entry's content would be refused when it fires. */
  checkEntries(): Promise<void>;
  /** Throws a `Refusal` if the delivery is not for this workflow's code to see. `via` reaches Tickless. */
  accept(data: ScheduleFired["data"], platform: Platform, request: Request, via: CallbackOptions): Promise<Job>;
  /** Absent if the workflow takes no batches. It never throws. */
  runBatch?(executions: ScheduleFired["data"][], platform: Platform, signal: AbortSignal): Promise<BatchOutcome>;
}
