import {
  canFollowWorkingDays,
  movesOf,
  nextOccurrence,
  pinTiming,
  readChoice,
  type Timing,
} from "../calendar/index.js";
import type * as contract from "../contract/export.js";
import { nameIds, type Warning, withWarnings } from "../contract/warnings.js";
import { iso } from "../core/time.js";
import type { Credentials } from "../engine/delivery/credentials.js";
import { findLiveSchedulesAfter, findWorkflowsAfter } from "../store/export.js";
import type { ScheduleRow } from "../store/schedules/read.js";
import { authorize, type Call } from "./caller.js";
import { readPage } from "./pages.js";
import { withoutServedDate } from "./schedules/daily-edits.js";
import { presentSchedule } from "./schedules/present.js";
import { hasReadableTiming, ruleOf } from "./schedules/timing.js";
import { presentWorkflow } from "./workflows/present.js";

export async function exportSchedules(
  call: Call,
  query: contract.ScheduleExportQuery,
): Promise<contract.ScheduleExport> {
  authorize(call, "admin");
  authorize(call, "schedules:read");
  const now = call.clock.now();
  const rows = await findLiveSchedulesAfter(call.database, now, query.after ?? 0, readPage("schedules", query).limit);
  const exported = call.calendarBudget.mapWhileLeft(rows, (row) => toExported(row, now));
  const usedUp = exported.filter(({ max_runs }) => max_runs === 0).map(({ id }) => id);
  const page = { schedules: exported.filter(({ max_runs }) => max_runs !== 0), next: exported.at(-1)?.id ?? null };
  return withWarnings(page, usedUpWarnings(usedUp));
}

function usedUpWarnings(ids: number[]): Warning[] {
  if (ids.length === 0) return [];
  const detail = `Left out, because they have used up max_runs: schedules ${nameIds(ids)}. A last run that still awaits its retry or its turn is sent only by this deployment.`;
  return [{ code: "not_exported", detail }];
}

function toExported(row: ScheduleRow, now: number): contract.ExportedSchedule {
  const pinned = presentSchedule({ ...row, timing: exportedTiming(row, now) });
  const { status, description, next_run_at, run_count, last_execution, updated_at, ...settings } = pinned;
  const max_runs = row.max_runs === null ? null : Math.max(row.max_runs - run_count, 0);
  const hasTwoReadings =
    row.calendar.calendarId !== undefined && hasReadableTiming(row) && canFollowWorkingDays(readChoice(row.timing));
  return {
    ...settings,
    max_runs,
    skips: [...settings.skips, ...servedTimes(row, now), ...earlyRunTimes(row, now)],
    // A one-off whose usual time has passed is exported at the time that it was moved to.
    moves: settings.moves.filter(({ from }) => row.calendar.kind !== "once" || Date.parse(from) > now),
    paused: status === "paused",
    ...(hasTwoReadings && { follows_working_days: row.calendar.followsWorkingDays ?? false }),
  };
}

function exportedTiming(row: ScheduleRow, now: number): Timing {
  const { timing, calendar, snoozed_until } = row;
  if (!hasReadableTiming(row)) return timing;
  // A one-off that lives on only by its snooze has a time that a create would refuse.
  if (calendar.kind === "once" && calendar.at <= now && snoozed_until)
    return { run_at: iso(snoozed_until), timezone: timing.timezone };
  return pinTiming(timing, ruleOf(calendar), now);
}

/** No timing can say that today has had its run, so a time that an edit has withdrawn is exported as a skip. */
function servedTimes(row: ScheduleRow, now: number): string[] {
  const { calendar } = row;
  if (calendar.kind === "once" || !calendar.served || !hasReadableTiming(row)) return [];
  const next = nextOccurrence(withoutServedDate(calendar), now);
  return next === null || next === nextOccurrence(calendar, now) ? [] : [iso(next)];
}

/** An occurrence that was brought forward and has been sent must not fire at its usual time after an import. */
function earlyRunTimes(row: ScheduleRow, now: number): string[] {
  if (row.calendar.kind === "once" || !hasReadableTiming(row)) return [];
  const reached = row.next_occurrence ?? now;
  return movesOf(row.calendar).moves.flatMap(({ from, to }) => (to < reached && from > now ? iso(from) : []));
}

/** The only read that shows header values. */
export async function exportWorkflows(
  call: Call,
  query: contract.WorkflowExportQuery,
): Promise<contract.WorkflowExport> {
  authorize(call, "admin");
  authorize(call, "workflows:write");
  const rows = await findWorkflowsAfter(call.database, query.after ?? "", readPage("workflows", query).limit);
  const workflows = await Promise.all(
    rows.map(async (row) => {
      const { secret, headers } = await call.keyring.open<Credentials>(row.id, row.sealed);
      const { created_at, updated_at, ...settings } = presentWorkflow(call, row);
      return { ...settings, defaults: row.defaults ?? undefined, batch: row.batch ?? undefined, headers, secret };
    }),
  );
  return { workflows, next: rows.at(-1)?.id ?? null };
}
