import { quote, TicklessError } from "../../contract/errors.js";
import type { Schedule, SchedulePage, ScheduleQuery, ScopeQuery } from "../../contract/schedules.js";
import * as lists from "../../store/schedules/list.js";
import * as store from "../../store/schedules/read.js";
import type { Scope } from "../../store/scope.js";
import { authorize, type Call, notFound } from "../caller.js";
import { afterInbox } from "../inbox/catch-up.js";
import { pageEnd, readPage } from "../pages.js";
import { requireMatch } from "../versions.js";
import { presentSchedule } from "./present.js";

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
    ? [
        await afterInbox(call, { scheduleId: Number(id) }, (database) =>
          store.findSchedule(database, now, scope, Number(id), filter),
        ),
      ]
    : await afterInbox(call, { keys: [id] }, (database) => lists.findSchedulesByKey(database, now, scope, id, filter));
  if (!row) throw notFound("schedule", id);
  if (!rival) {
    requireMatch(call, "schedule", row);
    return row;
  }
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
