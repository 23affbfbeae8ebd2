import { type Origin, recordExecutionEvents } from "../events.js";
import { FUNCTIONS } from "../function-set.js";
import { expect, type Sql, sql } from "../sql.js";
import type { ExecutionSummaryRow } from "./rows.js";

/**
 * The statements to put before the settle that cancels an execution. A settle that fails its fence still commits, so
 * these take its locks and check the fence first. Otherwise an event could tell of a cancel that did not happen.
 */
export function recordCancel(now: number, execution: ExecutionSummaryRow, origin: Origin): Sql[] {
  const { id, schedule_id, workflow_id, attempt, status } = execution;
  const isAsRead = sql`(select attempt = ${attempt} and status = ${status}
    from tickless.executions where id = ${id} for no key update) is true`;
  return [
    sql`select ${FUNCTIONS}.lock_schedules(${[schedule_id]}, ${[workflow_id]})`,
    expect(isAsRead, "the execution"),
    recordExecutionEvents(now, sql`${[id]}::text[]`, "cancel_execution", origin),
  ];
}
