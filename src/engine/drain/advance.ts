import { nextToPlan } from "../../calendar/occurrences.js";
import type { ClaimedExecution } from "../../store/executions/claim.js";
import type { Advance } from "../../store/executions/settle.js";
import { describeError } from "../log.js";

type Occurrence = Pick<ClaimedExecution, "id" | "schedule_id" | "calendar" | "scheduled_for">;

/** An advance that pauses its schedule carries the reason in `error`. */
export type PlannedAdvance = Advance & { error?: string };

/**
 * Moves a schedule past an execution, to the following occurrence unless `next` is given. Skipped, missed and withdrawn
 * executions do not count towards `max_runs`. It never throws: a schedule that cannot be advanced pauses (P10).
 */
export function advancePast(execution: Occurrence, countsAsRun: boolean, next?: number | null): PlannedAdvance {
  const from = { schedule_id: execution.schedule_id, execution_id: execution.id };
  try {
    const following = next === undefined ? nextToPlan(execution.calendar, execution.scheduled_for) : next;
    if (following !== null && !(following > execution.scheduled_for)) throw new Error("it gives no later time");
    return { ...from, next: following, runs: countsAsRun ? 1 : 0 };
  } catch (cause) {
    const error = `Its schedule was paused, because its timing cannot be read (${describeError(cause)}). Set the timing again, and resume it.`;
    return { ...from, next: null, runs: 0, pauses: true, error };
  }
}
