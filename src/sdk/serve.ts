import { createHandler } from "./handler.js";
import type { ServeOptions, TicklessHandler } from "./serve-types.js";
import { Syncer } from "./sync.js";
import { RUNNABLE, type Workflow } from "./workflow.js";

export type { ExecutionsAlert, ScheduleBatch, ScheduleFired, WebhookEvent } from "../contract/webhook.js";
export { TicklessApiError } from "./api-error.js";
export type { BatchContext, BatchItem } from "./batch.js";
export { callBack } from "./callback.js";
export { defer, NonRetryableError, StepError, snooze } from "./outcome.js";
export type { ReconcileReport } from "./reconcile.js";
export type { ServeOptions, SyncOptions, SyncReport, TicklessHandler } from "./serve-types.js";
export type { AsJson, StepContext, Steps, TakenSignal, WaitOptions } from "./step-types.js";
export type { CancelOptions, ReconcileOptions, ReconcileRow, ScheduleOptions, SignalOptions } from "./timers.js";
export type { Statement, Transaction } from "./transaction.js";
export { verifyWebhook, WebhookError } from "./verify.js";
export {
  defineWorkflow,
  type RunContext,
  type ScheduleEntry,
  type StartOptions,
  type Workflow,
  type WorkflowDefinition,
} from "./workflow.js";

/** A web-standard handler that runs the workflows' deliveries, and keeps their schedules in step with the code. */
export function serve({ workflows, ...options }: ServeOptions & { workflows: readonly Workflow[] }): TicklessHandler {
  if (!Array.isArray(workflows) || !workflows.every((workflow) => workflow?.[RUNNABLE])) {
    throw new TypeError(
      "workflows: must be an array of what defineWorkflow returns. For Mastra, use ticklessScheduler.",
    );
  }
  const runnables = workflows.map((workflow) => workflow[RUNNABLE]);
  const syncer = new Syncer(runnables, options);
  const handler = createHandler(runnables, options, syncer);
  for (const { timers } of runnables) timers.syncer = syncer;
  return handler;
}
