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
import { Step } from "./sequences.js";
import { CALLBACK_STATUSES, EXECUTION_STATUSES, PUBLISH_STATUSES, TRIGGERS } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

export const Attempt = z
  .object({
    attempt: z.int().describe("Its number, from 1."),
    started_at: instant.nullable().describe("When the request began."),
    duration_ms: z.int().nullable().describe("How long it took."),
    http_status: z.int().nullable().describe("The status of the consumer's answer, if there was one."),
    batch_size: z
      .int()
      .nullable()
      .describe("How many executions its request carried, this one included. It is null if that was not a batch."),
    error: z.string().nullable().describe("Why it failed."),
    response: z.string().nullable().describe("The first 1,000 characters of the consumer's answer."),
  })
  .meta({ id: "Attempt" });

export const ExecutionSummary = z
  .object({
    id: z.string().describe("The webhook-id of every attempt."),
    schedule_id: z.int().describe("Its schedule."),
    workflow_id: z.string().describe("The workflow that it calls."),
    tenant_id: z.string().nullable(),
    workspace_id: z.string().nullable(),
    user_id: z.string().nullable(),
    trigger: z.enum(TRIGGERS).describe("Whether it is an occurrence, a manual run or a backfill."),
    scheduled_for: instant.describe("The time that it is for."),
    started_at: instant.nullable().describe("When the first attempt began."),
    finished_at: instant.nullable().describe("When it ended."),
    duration_ms: z.int().nullable().describe("The time from the first attempt to the end."),
    status: z
      .enum(EXECUTION_STATUSES)
      .describe("It is open while it is pending, running or suspended. The others are final."),
    publish_status: z
      .enum(PUBLISH_STATUSES)
      .describe(
        "It is published once the consumer has answered at all, and failed if the consumer could not be reached.",
      ),
    next_attempt_at: instant.nullable().describe("When a pending execution will start."),
    waiting_for: z
      .enum(["schedule_resume", "workflow_resume", "max_concurrency", "rate_limit", "overlap", "sleep", "signal"])
      .nullable()
      .describe(
        "What holds back a pending execution. It has a next_attempt_at only with sleep and signal, which are a sequence's.",
      ),
    missed_count: z.int().nullable().describe("How many occurrences a missed row stands for."),
    missed_until: instant.nullable().describe("The last of those occurrences. Backfill up to it to run them."),
    error: z.string().nullable().describe("Why it did not succeed."),
    run_url: z.string().nullable().describe("A page about the run, which the consumer named."),
  })
  .meta({ id: "ExecutionSummary" });

export const Execution = z
  .object({
    ...ExecutionSummary.shape,
    result: z.unknown().describe("What the consumer answered or reported."),
    attempts: z.array(Attempt).describe("Each request that was made for it."),
    steps: z.array(Step).describe("The steps of a sequence, in order. It is empty for any other execution."),
  })
  .meta({ id: "Execution" });

export const ExecutionPage = z.object({ executions: z.array(Execution), ...pageAnswer });

const historyFilter = {
  status: oneOf(EXECUTION_STATUSES).nullish().describe("Only executions with this status."),
  trigger: oneOf(TRIGGERS).nullish().describe("Only executions of this kind."),
  from: text(100)
    .nullish()
    .describe(
      "The earliest scheduled_for, inclusive. Without an offset it is read in the default zone, or else in UTC.",
    ),
  to: text(100).nullish().describe("The latest scheduled_for, inclusive."),
  ...scopeFields,
};

export const ExecutionFilter = fields({
  ...historyFilter,
  schedule_id: integerInQuery(1, Number.MAX_SAFE_INTEGER).nullish().describe("Only executions of this schedule."),
  workflow_id: identifier.nullish().describe("Only executions of this workflow."),
  q: name.nullish().describe("Part of the schedule's label or key, or a whole webhook-id."),
  tag: tag.nullish().describe("Only executions whose schedule has this tag."),
});
export const ExecutionQuery = fields({ ...ExecutionFilter.shape, ...pageFields });
export const HistoryQuery = fields({ ...historyFilter, ...pageFields });
export const RetryExecutions = fields({
  filter: bulkFilter(ExecutionFilter.shape).describe("Which executions to take. The status is failed by default."),
  dry_run: z.boolean().nullish().describe("Only count what would be retried."),
});
export const BulkResult = z
  .object({
    count: z.int().describe("How many it took."),
    more: z.boolean().describe("Whether to repeat the call."),
    left_paused: z.int().optional().describe("After a resume of schedules, how many matches stay paused."),
    ...warningsField,
  })
  .meta({ id: "BulkResult" });

export const Callback = fields({
  status: oneOf([...CALLBACK_STATUSES, "snoozed", "waiting"]).describe(
    "running is a heartbeat, which restarts execution_timeout_secs. suspended waits without heartbeats. The others end the attempt, and waiting does so for a sequence that has stored a sleep or a wait.",
  ),
  result: z.unknown().optional().describe("Any JSON of up to 64 KiB."),
  error: text(LIMITS.resultBytes).nullish().describe("What went wrong."),
  run_url: url.nullish().describe("A page about the run, for the dashboard to link to."),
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
