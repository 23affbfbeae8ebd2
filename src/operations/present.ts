import type { Attempt, Execution, ExecutionSummary } from "../contract/executions.js";
import type { Schedule } from "../contract/schedules.js";
import { SCOPE_FIELDS, TIMING_FIELDS } from "../contract/vocabulary.js";
import type { Content } from "../contract/webhook.js";
import type { Workflow } from "../contract/workflows.js";
import { describeCalendar } from "../core/calendar/index.js";
import { DEFAULT_POLICY, DEFAULT_WORKFLOW, overlay } from "../core/defaults.js";
import { pick } from "../core/json.js";
import { iso } from "../core/time.js";
import type { ExecutionRow, ExecutionSummaryRow } from "../store/execution-rows.js";
import type { Policy, ScheduleRow } from "../store/schedules.js";
import type { WorkflowRow } from "../store/workflows.js";

const WAITING_FOR = {
  held: "workflow_resume",
  capacity: "max_concurrency",
  scope: "max_concurrency",
  rate: "max_concurrency",
  overlap: "overlap",
} as const;

export function presentSchedule(row: ScheduleRow): Schedule {
  const timing = Object.fromEntries(TIMING_FIELDS.map((field) => [field, row.timing[field] ?? null]));
  return {
    ...pick(row, ["id", "key", "label", "workflow_id", "app"]),
    status: row.state !== "active" ? row.state : row.is_running ? "running" : "pending",
    description: describeCalendar(row.calendar),
    next_run_at: iso(row.next_run_at),
    ...pick(row, SCOPE_FIELDS),
    ...(timing as Pick<Schedule, (typeof TIMING_FIELDS)[number]>),
    ...(JSON.parse(row.content) as Content),
    ...overlay<Policy>(DEFAULT_POLICY, row, {}),
    run_count: row.run_count,
    last_execution: row.last_execution && presentSummary(row.last_execution),
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
  };
}

export function presentSummary(row: ExecutionSummaryRow): ExecutionSummary {
  const { started_at, finished_at } = row;
  return {
    ...pick(row, ["id", "schedule_id", "workflow_id", ...SCOPE_FIELDS, "trigger", "status", "publish_status"]),
    scheduled_for: iso(row.scheduled_for),
    started_at: iso(started_at),
    finished_at: iso(finished_at),
    duration_ms: started_at === null || finished_at === null ? null : Math.max(finished_at - started_at, 0),
    next_attempt_at: row.status === "pending" ? iso(row.due_at) : null,
    waiting_for: row.parked && WAITING_FOR[row.parked],
    missed_count: row.missed_count,
    missed_until: iso(row.missed_until),
    error: row.error,
    run_url: row.run_url,
  };
}

export function presentExecution(row: ExecutionRow): Execution {
  const attempts = Object.entries(row.attempts).map(
    ([number, report]): Attempt => ({
      attempt: Number(number),
      started_at: iso(report.at ?? null),
      duration_ms: report.duration_ms ?? null,
      http_status: report.http_status ?? null,
      error: report.error ?? null,
      response: report.response ?? null,
    }),
  );
  return { ...presentSummary(row), result: JSON.parse(row.result ?? "null"), attempts };
}

export function presentWorkflow(row: Omit<WorkflowRow, "revision">): Workflow {
  return {
    ...pick(row, ["id", "app", "url", "paused"]),
    ...pick(row, Object.keys(DEFAULT_WORKFLOW) as (keyof typeof DEFAULT_WORKFLOW)[]),
    headers: Object.fromEntries(row.header_names.map((name) => [name, null])),
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
  };
}
