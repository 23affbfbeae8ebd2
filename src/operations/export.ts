import type * as contract from "../contract/export.js";
import { pinTiming } from "../core/calendar/pin.js";
import type { Credentials } from "../engine/credentials.js";
import { findLiveSchedulesAfter, findWorkflowsAfter } from "../store/export.js";
import type { ScheduleRow } from "../store/schedules.js";
import { authorize, type Call, pageOf } from "./caller.js";
import { presentSchedule, presentWorkflow } from "./present.js";

export async function exportSchedules(
  call: Call,
  query: contract.ScheduleExportQuery,
): Promise<contract.ScheduleExport> {
  authorize(call, "admin");
  authorize(call, "schedules:read");
  const now = call.clock.now();
  const rows = await findLiveSchedulesAfter(call.database, now, query.after ?? 0, pageOf(query).limit);
  const schedules = rows.map((row) => toExported(row, now)).filter(({ max_runs }) => max_runs !== 0);
  return { schedules, next: rows.at(-1)?.id ?? null };
}

function toExported(row: ScheduleRow, now: number): contract.ExportedSchedule {
  const pinned = presentSchedule({ ...row, timing: pinTiming(row.timing, row.calendar, now) });
  const { status, description, next_run_at, run_count, last_execution, updated_at, ...settings } = pinned;
  const max_runs = row.max_runs === null ? null : Math.max(row.max_runs - run_count, 0);
  return { ...settings, max_runs, paused: status === "paused" };
}

/** The only read that shows header values. */
export async function exportWorkflows(
  call: Call,
  query: contract.WorkflowExportQuery,
): Promise<contract.WorkflowExport> {
  authorize(call, "admin");
  authorize(call, "workflows:write");
  const rows = await findWorkflowsAfter(call.database, query.after ?? "", pageOf(query).limit);
  const workflows = await Promise.all(
    rows.map(async (row) => {
      const { secret, headers } = await call.keyring.open<Credentials>(row.id, row.sealed);
      const { created_at, updated_at, ...settings } = presentWorkflow(row);
      return { ...settings, headers, secret };
    }),
  );
  return { workflows, next: rows.at(-1)?.id ?? null };
}
