import type { Attempt, Execution, ExecutionSummary } from "../../contract/executions.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import { iso } from "../../core/time.js";
import type { ExecutionRow, ExecutionSummaryRow } from "../../store/executions/rows.js";
import { presentSteps } from "./present-steps.js";

const WAITING_FOR = {
  held: "workflow_resume",
  paused: "schedule_resume",
  capacity: "max_concurrency",
  scope: "max_concurrency",
  rate: "rate_limit",
  overlap: "overlap",
} as const;

export function presentSummary(row: ExecutionSummaryRow): ExecutionSummary {
  const { started_at, finished_at } = row;
  return {
    ...pick(row, ["id", "schedule_id", "workflow_id", ...SCOPE_FIELDS, "trigger", "status", "publish_status"]),
    scheduled_for: iso(row.scheduled_for),
    started_at: iso(started_at),
    finished_at: iso(finished_at),
    duration_ms: started_at === null || finished_at === null ? null : Math.max(finished_at - started_at, 0),
    next_attempt_at: row.status === "pending" ? iso(row.due_at) : null,
    waiting_for: row.parked ? WAITING_FOR[row.parked] : row.awaits,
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
      batch_size: report.batch_size ?? null,
      error: report.error ?? null,
      response: report.response ?? null,
    }),
  );
  return {
    ...presentSummary(row),
    result: parseKeepingDigits(row.result ?? "null"),
    attempts,
    steps: presentSteps(row),
  };
}
