import {
  describeCalendar,
  occurrencesBetween,
  parseInstant,
  refuseAmbiguous,
  resolveCalendar,
  timingFrom,
  timingWarnings,
  unlessOverBudget,
  zoneNamedBy,
} from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type {
  Preview,
  PreviewResult,
  Schedule,
  SchedulePage,
  ScheduleQuery,
  ScopeQuery,
} from "../../contract/schedules.js";
import { withWarnings } from "../../contract/warnings.js";
import { iso } from "../../core/time.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import * as lists from "../../store/schedules/list.js";
import * as store from "../../store/schedules/read.js";
import type { Scope } from "../../store/scope.js";
import { authorize, type Call, notFound } from "../caller.js";
import { pageEnd, readPage } from "../pages.js";
import { presentSchedule } from "./present.js";

const DEFAULT_PREVIEW_COUNT = 5;
const END_OF_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);

/** A schedule as a path names it: by id or key, perhaps narrowed to a scope. */
export interface ScheduleRef extends ScopeQuery {
  id: string;
}

export async function loadSchedule(
  call: Call,
  scope: Scope,
  { id, ...filter }: ScheduleRef,
): Promise<store.ScheduleRow> {
  const now = call.clock.now();
  const isId = /^\d+$/.test(id);
  if (isId && !Number.isSafeInteger(Number(id))) throw notFound("schedule", id);
  const [row, rival] = isId
    ? [await store.findSchedule(call.database, now, scope, Number(id), filter)]
    : await lists.findSchedulesByKey(call.database, now, scope, id, filter);
  if (!row) throw notFound("schedule", id);
  if (!rival) return row;
  const remedy = "Add tenant_id, workspace_id or user_id to the query, or use the schedule's id.";
  throw new TicklessError("ambiguous_key", `The key ${quote(id)} is in use in several scopes. ${remedy}`);
}

export async function getSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return presentSchedule(await loadSchedule(call, authorize(call, "schedules:read"), ref));
}

export async function listSchedules(call: Call, query: ScheduleQuery): Promise<SchedulePage> {
  const scope = authorize(call, "schedules:read");
  const listed = await lists.listSchedules(call.database, call.clock.now(), scope, query, readPage("schedules", query));
  const schedules = listed.rows.map((row) => call.calendarBudget.forRow(() => presentSchedule(row)));
  return { schedules, ...pageEnd("schedules", listed) };
}

/** It reads no schedule and stores nothing, so any valid key may call it. */
export async function previewSchedule(
  { calendarBudget, clock, database, settings }: Call,
  input: Preview,
): Promise<PreviewResult> {
  const { defaultTimezone } = settings;
  const now = clock.now();
  const timing = timingFrom(input);
  const timezone = input.timezone ?? zoneNamedBy(input) ?? defaultTimezone;
  const after = input.after ? parseInstant(input.after, "after", { now, timezone }) : now;
  const workingDays = await findWorkingDays(database, [input]);
  return calendarBudget.forSchedule(() => {
    const calendar = resolveCalendar(timing, { now: after, defaultTimezone, allowPast: after !== now, workingDays });
    if (!input.restored) refuseAmbiguous(timing);
    const count = Math.min(input.count ?? DEFAULT_PREVIEW_COUNT, input.max_runs ?? Number.POSITIVE_INFINITY);
    const instants = unlessOverBudget(() => occurrencesBetween(calendar, after, END_OF_TIME, count));
    if (!instants) {
      throw new TicklessError(
        "invalid_input",
        `${count} occurrences of this timing take too much work to find. Ask for fewer.`,
        "count",
      );
    }
    const next = instants.map((instant) => iso(instant));
    const preview = { next, description: describeCalendar(calendar), timezone: calendar.timezone };
    return withWarnings(preview, timingWarnings(timing, calendar, after));
  });
}
