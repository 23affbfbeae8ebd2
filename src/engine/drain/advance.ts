import { nextToPlan, OverBudgetError } from "../../calendar/stepping.js";
import { storable } from "../../core/json.js";
import type { ClaimedExecution } from "../../store/executions/claim.js";
import type { Advance } from "../../store/executions/settle.js";
import { describeError } from "../log.js";

type Occurrence = Pick<ClaimedExecution, "id" | "schedule_id" | "calendar" | "scheduled_for">;

/**
 * Moves a schedule past an execution, to the following occurrence unless `next` is given. Skipped, missed and withdrawn
 * executions do not count towards `max_runs`. It never throws: a schedule that cannot be advanced pauses (P10).
 */
export function advancePast(execution: Occurrence, countsAsRun: boolean, next?: number | null): Advance {
  const from = { schedule_id: execution.schedule_id, execution_id: execution.id };
  try {
    const following = next === undefined ? nextToPlan(execution.calendar, execution.scheduled_for) : next;
    if (following !== null && !(following > execution.scheduled_for)) throw new Error("it gives no later time");
    return { ...from, next: following, runs: countsAsRun ? 1 : 0 };
  } catch (cause) {
    return pauseAt(execution, countsAsRun, cause);
  }
}

export function pauseAt({ id, schedule_id }: Occurrence, countsAsRun: boolean, cause: unknown): Advance {
  return { schedule_id, execution_id: id, next: null, runs: countsAsRun ? 1 : 0, pause_reason: pauseReasonFor(cause) };
}

export function pauseReasonFor(cause: unknown): string {
  if (cause instanceof OverBudgetError) return `${cause.reason} Then resume the schedule.`;
  return storable(`The timing cannot be read (${describeError(cause)}). Set it again, and resume the schedule.`);
}
