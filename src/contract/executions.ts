import * as z from "zod";
import { bulkFilter } from "./bulk-filter.js";
import {
  fields,
  identifier,
  instant,
  integer,
  integerInQuery,
  name,
  oneOf,
  pageAnswer,
  pageFields,
  scopeFields,
  tag,
  text,
  url,
} from "./fields.js";
import { LIMITS } from "./limits.js";
import { CALLBACK_STATUSES, EXECUTION_STATUSES, PUBLISH_STATUSES, TRIGGERS } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

export const Attempt = z
  .object({
    attempt: z.int(),
    started_at: instant.nullable(),
    duration_ms: z.int().nullable(),
    http_status: z.int().nullable(),
    error: z.string().nullable(),
    response: z.string().nullable().describe("The start of the consumer's answer."),
  })
  .meta({ id: "Attempt" });

export const ExecutionSummary = z
  .object({
    id: z.string().describe("The run id, and the webhook-id of every attempt."),
    schedule_id: z.int(),
    workflow_id: z.string(),
    tenant_id: z.string().nullable(),
    workspace_id: z.string().nullable(),
    user_id: z.string().nullable(),
    trigger: z.enum(TRIGGERS),
    scheduled_for: instant,
    started_at: instant.nullable(),
    finished_at: instant.nullable(),
    duration_ms: z.int().nullable(),
    status: z.enum(EXECUTION_STATUSES),
    publish_status: z.enum(PUBLISH_STATUSES),
    next_attempt_at: instant.nullable(),
    waiting_for: z
      .enum(["schedule_resume", "workflow_resume", "max_concurrency", "rate_limit", "overlap"])
      .nullable()
      .describe("What holds back a pending execution that has no next_attempt_at."),
    missed_count: z.int().nullable().describe("How many occurrences a missed row stands for."),
    missed_until: instant.nullable().describe("The last of those occurrences."),
    error: z.string().nullable(),
    run_url: z.string().nullable(),
  })
  .meta({ id: "ExecutionSummary" });

export const Execution = z
  .object({ ...ExecutionSummary.shape, result: z.unknown(), attempts: z.array(Attempt) })
  .meta({ id: "Execution" });

export const ExecutionPage = z.object({ executions: z.array(Execution), ...pageAnswer });

const historyFilter = {
  status: oneOf(EXECUTION_STATUSES).nullish(),
  trigger: oneOf(TRIGGERS).nullish(),
  from: text(100).nullish().describe("Earliest scheduled_for, inclusive."),
  to: text(100).nullish().describe("Latest scheduled_for, inclusive."),
  ...scopeFields,
};

export const ExecutionFilter = fields({
  ...historyFilter,
  schedule_id: integerInQuery(1, Number.MAX_SAFE_INTEGER).nullish(),
  workflow_id: identifier.nullish(),
  q: name.nullish().describe("Part of the schedule's label or key, or a whole webhook-id."),
  tag: tag.nullish(),
});
export const ExecutionQuery = fields({ ...ExecutionFilter.shape, ...pageFields });
export const HistoryQuery = fields({ ...historyFilter, ...pageFields });
export const RetryExecutions = fields({
  filter: bulkFilter(ExecutionFilter.shape),
  dry_run: z.boolean().nullish().describe("Only count what would be retried."),
});
export const BulkResult = z
  .object({
    count: z.int(),
    more: z.boolean().describe("Whether to repeat the call."),
    left_paused: z.int().optional().describe("After a resume of schedules, how many matches stay paused."),
    ...warningsField,
  })
  .meta({ id: "BulkResult" });

export const Callback = fields({
  status: oneOf([...CALLBACK_STATUSES, "snoozed"]),
  result: z.unknown().optional(),
  error: text(LIMITS.resultBytes).nullish(),
  run_url: url.nullish(),
  retry: z.boolean().nullish().describe("With the status failed, false ends the execution without a retry."),
  retry_after_secs: integer(0, 30 * 86_400)
    .nullish()
    .describe("With the status snoozed, how long to put it off."),
});
export const CallbackReceipt = z.object({
  id: z.string(),
  status: z.enum(EXECUTION_STATUSES),
  callback_url: z.string().describe("The same callback with a later expiry."),
});

export type Attempt = z.infer<typeof Attempt>;
export type ExecutionSummary = z.infer<typeof ExecutionSummary>;
export type Execution = z.infer<typeof Execution>;
export type ExecutionPage = z.infer<typeof ExecutionPage>;
export type ExecutionFilter = z.infer<typeof ExecutionFilter>;
export type ExecutionQuery = z.infer<typeof ExecutionQuery>;
export type HistoryQuery = z.infer<typeof HistoryQuery>;
export type RetryExecutions = z.infer<typeof RetryExecutions>;
export type BulkResult = z.infer<typeof BulkResult>;
export type Callback = z.infer<typeof Callback>;
export type CallbackReceipt = z.infer<typeof CallbackReceipt>;
