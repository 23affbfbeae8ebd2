/** Schedules and executions in the shapes of Mastra's server, which @mastra/client-js expects. */
import * as z from "zod";
import { TicklessError } from "../contract/errors.js";
import type { ExecutionSummary } from "../contract/executions.js";
import * as f from "../contract/fields.js";
import { contentFields, NewKey, type Schedule, timingFields, type UpdateSchedule } from "../contract/schedules.js";
import { type ExecutionStatus, SCOPE_FIELDS, type ScopeFields } from "../contract/vocabulary.js";

const editable = {
  cron: timingFields.cron,
  timezone: timingFields.timezone,
  inputData: contentFields.params,
  initialState: contentFields.initial_state,
  requestContext: contentFields.request_context,
  metadata: contentFields.metadata,
  resourceId: f.name.nullish(),
};
const epochMs = f.integerInQuery(0, Date.UTC(9999, 0)).optional();

export const Create = f.fields({
  ...editable,
  id: NewKey.shape.key.nullish(),
  workflowId: f.identifier,
  cron: f.text(1000),
});
export const Update = f.fields({ ...editable, status: f.oneOf(["active", "paused"]).optional() });
export const ListQuery = f.fields({
  workflowId: f.identifier.optional(),
  status: f.oneOf(["active", "paused", "completed"]).optional(),
  resourceId: f.name.optional(),
  agentId: z.string().optional(),
  threadId: z.string().optional(),
  name: z.string().optional(),
});
export const TriggerQuery = f.fields({
  limit: f.integerInQuery(1, Number.MAX_SAFE_INTEGER).optional(),
  fromActualFireAt: epochMs,
  toActualFireAt: epochMs,
});

const AGENT_FIELDS = ["agentId", "threadId", "prompt", "name", "signalType", "ifActive", "ifIdle"];

export function refuseAgents(input: unknown): void {
  const field = AGENT_FIELDS.find((name) => (input as Record<string, unknown> | null)?.[name] !== undefined);
  if (!field) return;
  const reason = "belongs to schedules for agents, and Tickless schedules workflows. Call the agent from a workflow.";
  throw new TicklessError("invalid_input", reason, field);
}

/** A schedule has no field for `resourceId`, which travels in `metadata`, where tickless/mastra looks for it. */
export function toScheduleFields(input: z.infer<typeof Update>, current?: Schedule): UpdateSchedule {
  const { resourceId: was, ...kept } = current?.metadata ?? {};
  const resourceId = input.resourceId === undefined ? was : input.resourceId;
  const metadata = input.metadata === undefined ? kept : input.metadata;
  return {
    cron: input.cron,
    timezone: input.timezone,
    params: input.inputData,
    initial_state: input.initialState,
    request_context: input.requestContext,
    metadata: resourceId ? { ...metadata, resourceId } : input.resourceId === null ? metadata : input.metadata,
  };
}

/** Mastra escapes each part of a declared schedule's id, underscores too. */
export function mastraIdOf(schedule: Schedule, scope: ScopeFields): string {
  const { id, key, app, workflow_id } = schedule;
  // A key that another scope or a newer schedule may have too would not lead back to this one.
  const isOwnKey =
    SCOPE_FIELDS.every((field) => schedule[field] === scope[field]) && statusOf(schedule) !== "completed";
  if (!app || !key) return key && isOwnKey ? key : String(id);
  const entryId = key.slice(`wf_${workflow_id}__`.length);
  const parts = entryId ? [workflow_id, entryId] : [workflow_id];
  return `wf_${parts.map((part) => encodeURIComponent(part).replaceAll("_", "%5F")).join("__")}`;
}

export function statusOf({ status }: Schedule): "active" | "paused" | "completed" {
  if (status === "pending" || status === "running") return "active";
  return status === "paused" ? status : "completed";
}

/** Mastra's type requires a cron and a next fire. Where there is none, they are "" and 0. */
export function presentSchedule(schedule: Schedule, id: string): object {
  const last = schedule.last_execution;
  const { resourceId, ...rest } = schedule.metadata ?? {};
  const hasResource = typeof resourceId === "string";
  return {
    id,
    workflowId: schedule.workflow_id,
    cron: schedule.cron ?? schedule.custom_cron ?? "",
    timezone: schedule.timezone ?? undefined,
    status: statusOf(schedule),
    nextFireAt: ms(schedule.next_run_at) ?? 0,
    lastFireAt: ms(last?.started_at),
    lastRunId: last?.started_at ? last.id : undefined,
    lastRun: last?.started_at ? presentRun(last) : undefined,
    inputData: schedule.params,
    initialState: schedule.initial_state ?? undefined,
    requestContext: schedule.request_context ?? undefined,
    resourceId: hasResource ? resourceId : undefined,
    metadata: hasResource ? rest : (schedule.metadata ?? undefined),
    createdAt: ms(schedule.created_at),
    updatedAt: ms(schedule.updated_at),
  };
}

const RUN_STATUS: Partial<Record<ExecutionStatus, string>> = { cancelled: "canceled", missed: "skipped" };

function presentRun(execution: ExecutionSummary): object {
  return {
    status: RUN_STATUS[execution.status] ?? execution.status,
    startedAt: ms(execution.started_at),
    completedAt: ms(execution.finished_at),
    durationMs: execution.duration_ms ?? undefined,
    error: execution.error ?? undefined,
  };
}

export function firedAt(execution: ExecutionSummary): number {
  return Date.parse(execution.started_at ?? execution.scheduled_for);
}

/** `outcome` says whether the run was handed over, and `run` how it went. */
export function presentTrigger(execution: ExecutionSummary, scheduleId: string): object {
  const wasPassedOver = execution.started_at === null && execution.finished_at !== null;
  return {
    id: execution.id,
    scheduleId,
    runId: wasPassedOver ? null : execution.id,
    scheduledFireAt: ms(execution.scheduled_for),
    actualFireAt: firedAt(execution),
    outcome: wasPassedOver ? "skipped" : execution.publish_status === "failed" ? "failed" : "published",
    error: execution.error ?? undefined,
    triggerKind: execution.trigger === "schedule" ? "schedule-fire" : "manual",
    run: wasPassedOver ? undefined : presentRun(execution),
  };
}

function ms(instant: string | null | undefined): number | undefined {
  return instant ? Date.parse(instant) : undefined;
}
