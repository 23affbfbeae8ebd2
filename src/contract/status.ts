import * as z from "zod";
import * as f from "./fields.js";
import { SCHEDULE_STATUSES, WAKEUPS } from "./vocabulary.js";

const OUTCOMES = ["success", "failed", "cancelled", "skipped", "missed"] as const;

const outcomes = z.record(z.enum(OUTCOMES), z.int());
const milliseconds = z.int().nullable();
const lateness = z.object({ p50: milliseconds, p95: milliseconds, p99: milliseconds, max: milliseconds });

export const MetricsQuery = f.fields({
  workflow_id: f.identifier.nullish().describe("Only schedules of this workflow."),
  ...f.scopeFields,
});

export const Metrics = z
  .object({
    total: z.int(),
    by_status: z.record(z.enum(SCHEDULE_STATUSES), z.int()),
    overdue: z.int().describe("Executions that should have started by now, up to 10,000."),
    waiting: z.int().describe("Executions held back by a paused workflow, a limit or overlap, up to 10,000."),
    longest_wait_secs: z
      .int()
      .nullable()
      .describe(
        "The longest wait among those. A retry, a snooze or a sequence counts from when it should have gone on.",
      ),
    retrying: z.int().describe("Executions that await a retry, up to 10,000."),
    outcomes: outcomes.describe(
      "Of executions that ended in the hours below. A missed row counts as its missed_count.",
    ),
    outcomes_capped: z.boolean().describe("Whether an hour had more than the 10,000 that are counted."),
    lateness_ms: lateness.describe("Of the scheduled runs among those successes and failures."),
    hours: z
      .array(z.object({ hour: f.instant, outcomes, lateness_ms: lateness }))
      .describe("The last 24, oldest first."),
    last_tick_at: f.instant.nullable(),
  })
  .meta({ id: "Metrics" });

export const Health = z.object({
  status: z.enum(["ok", "failing"]),
  detail: z.string(),
  wakeups: z.enum(WAKEUPS).describe("What wakes the engine."),
  last_tick_at: f.instant.nullable(),
  server_time: f.instant,
});

export const Problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    field: z.string().optional(),
    server_time: f.instant,
  })
  .meta({ id: "Problem" });

export type MetricsQuery = z.infer<typeof MetricsQuery>;
export type Metrics = z.infer<typeof Metrics>;
export type Health = z.infer<typeof Health>;
export type Problem = z.infer<typeof Problem>;
