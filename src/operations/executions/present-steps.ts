import type { Step } from "../../contract/sequences.js";
import type { StepStatus } from "../../contract/steps.js";
import { pick } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import { iso } from "../../core/time.js";
import type { ExecutionRow } from "../../store/executions/rows.js";
import type { StepRow } from "../../store/executions/steps.js";

export function presentSteps(execution: ExecutionRow): Step[] {
  return execution.steps.map((step) => ({
    ...pick(step, ["name", "count", "kind"]),
    status: statusOf(step, execution),
    signals: step.signals,
    started_at: iso(step.started_at),
    until: iso(step.until),
    finished_at: iso(step.finished_at),
    result: parseKeepingDigits(step.result ?? "null"),
    error: step.error,
  }));
}

/** An open step stays open in the store, so that a retry of the execution can go on with it. */
function statusOf(step: StepRow, execution: ExecutionRow): StepStatus {
  if (step.finished_at !== null) return step.status;
  if (execution.status === "failed" && step.status === "retrying") return "failed";
  // The latest attempt has come to a sleep or a wait without asking for this step.
  const isLeftBehind = execution.awaits !== null && step.attempt < execution.attempt;
  return execution.finished_at !== null || isLeftBehind ? "cancelled" : step.status;
}
