/** Reads that only the dashboard needs. Instants are epoch milliseconds unless a contract type says otherwise. */
import type { CreateSchedule, PreviewResult, UpdateSchedule } from "../contract/schedules.js";
import { SCOPE_FIELDS } from "../contract/vocabulary.js";
import { describeCalendar, occurrencesBetween } from "../core/calendar/index.js";
import { LAST_INSTANT } from "../core/calendar/units.js";
import { pick } from "../core/json.js";
import { iso } from "../core/time.js";
import * as store from "../store/overview.js";
import { findLiveSchedulesByKey } from "../store/schedules.js";
import { authorize, type Call, canReadWorkflows, scopeWithin } from "./caller.js";
import { keyTaken } from "./create-schedules.js";
import { loadSchedule, type ScheduleRef } from "./read-schedules.js";
import { settingsFrom } from "./schedule-settings.js";

export type ScheduleName = store.ScheduleName;
export type Upcoming = store.UpcomingRow;
export type Failure = store.FailureRow;
export type RecentRun = store.RecentRunRow;
export type WorkflowUsage = store.WorkflowUsage;

export const RECENT_RUNS = 12;
export const FAILURE_SAMPLE = 1000;
export const USAGE_CAP = 1000;
const LISTED = 6;
const WORKFLOW_CHOICES = 500;
const PREVIEWED = 5;

export async function listUpcoming(call: Call): Promise<Upcoming[]> {
  const rows = await store.findUpcoming(call.database, authorize(call, "schedules:read"), call.clock.now(), LISTED);
  return rows.map((row) => ({ ...row, is_held: row.is_held && canReadWorkflows(call.caller) }));
}

export function listLatestFailures(call: Call, since: number): Promise<Failure[]> {
  const scope = authorize(call, "schedules:read");
  return store.findLatestFailures(call.database, scope, { since, sample: FAILURE_SAMPLE, count: LISTED });
}

export async function listRecentRuns(call: Call, scheduleIds: number[]): Promise<RecentRun[]> {
  const scope = authorize(call, "schedules:read");
  if (scheduleIds.length === 0) return [];
  return store.findRecentRuns(call.database, scope, call.clock.now(), scheduleIds, RECENT_RUNS);
}

export async function nameSchedules(call: Call, ids: number[]): Promise<ScheduleName[]> {
  const scope = authorize(call, "schedules:read");
  return ids.length === 0 ? [] : store.findScheduleNames(call.database, scope, ids);
}

export async function listWorkflowUsage(call: Call, ids: string[]): Promise<WorkflowUsage[]> {
  const scope = authorize(call, "schedules:read");
  return ids.length === 0 ? [] : store.findWorkflowUsage(call.database, scope, ids, USAGE_CAP);
}

/** Ids to suggest. A scoped key learns only those that it names, or that its own schedules use. */
export async function suggestWorkflows(call: Call): Promise<string[]> {
  const scope = authorize(call, "schedules:read");
  if (canReadWorkflows(call.caller)) return store.findWorkflowIds(call.database, WORKFLOW_CHOICES);
  return scope.workflow_ids ?? store.findWorkflowIdsInUse(call.database, scope, WORKFLOW_CHOICES);
}

/** What would fire after an edit. A preview of the bare timing would count a delay or an interval from now again. */
export async function previewEdit(call: Call, ref: ScheduleRef, input: UpdateSchedule): Promise<PreviewResult> {
  const current = await loadSchedule(call, authorize(call, "schedules:read"), ref);
  const now = call.clock.now();
  const identity = pick(current, ["workflow_id", "key", ...SCOPE_FIELDS]);
  const options = { now, defaultTimezone: call.settings.defaultTimezone };
  const { calendar, max_runs } = settingsFrom(identity, input, options, current, "patch");
  const count = Math.min(PREVIEWED, (max_runs ?? Number.POSITIVE_INFINITY) - current.run_count);
  const next = count > 0 ? occurrencesBetween(calendar, now, LAST_INSTANT, count).map((instant) => iso(instant)) : [];
  return { next, description: describeCalendar(calendar), timezone: calendar.timezone };
}

/** Creating with a live key replaces that schedule, which nobody who fills in a blank form means to do. */
export async function requireUnusedKey(call: Call, input: CreateSchedule): Promise<void> {
  const scope = authorize(call, "schedules:write");
  if (!input.key) return;
  const name = { key: input.key, ...scopeWithin(scope, input) };
  if ((await findLiveSchedulesByKey(call.database, call.clock.now(), [name])).length > 0) throw keyTaken();
}
