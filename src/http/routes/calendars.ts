import * as contract from "../../contract/calendars.js";
import { OccurrencePage, OccurrenceQuery, Skip, Snooze } from "../../contract/occurrences.js";
import { parseInput } from "../../contract/parse.js";
import { Schedule, ScopeQuery } from "../../contract/schedules.js";
import { PageQuery } from "../../contract/workflows.js";
import * as operations from "../../operations/calendars.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { skipSchedule, snoozeSchedule } from "../../operations/schedules/skip-snooze.js";
import { type Route, route } from "../route.js";

export const calendarRoutes: Route[] = [
  route({
    name: "skipSchedule",
    summary: "Keep the next occurrence, or a given one, from firing",
    method: "post",
    path: "/schedules/{id}/skip",
    query: ScopeQuery,
    body: Skip,
    answer: Schedule,
    handle: (call, { id, query, body }) => skipSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "snoozeSchedule",
    summary: "Run a schedule once at a later time, in place of its occurrences until then",
    method: "post",
    path: "/schedules/{id}/snooze",
    query: ScopeQuery,
    body: Snooze,
    answer: Schedule,
    handle: (call, { id, query, body }) => snoozeSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "listOccurrences",
    summary: "List what will fire, soonest first",
    method: "get",
    path: "/occurrences",
    query: OccurrenceQuery,
    answer: OccurrencePage,
    handle: (call, { query }) => listOccurrences(call, query),
  }),
  route({
    name: "listCalendars",
    summary: "List working-day calendars, newest first",
    method: "get",
    path: "/calendars",
    query: PageQuery,
    answer: contract.CalendarPage,
    handle: (call, { query }) => operations.listCalendars(call, query),
  }),
  route({
    name: "putCalendar",
    summary: "Create or replace a working-day calendar",
    method: "put",
    path: "/calendars/{id}",
    needs: "workflows:write",
    body: contract.PutCalendar,
    answer: contract.WorkingDayCalendar,
    handle: (call, { id, body }) => operations.putCalendar(call, parseInput(contract.CalendarId, { id }).id, body),
  }),
  route({
    name: "getCalendar",
    summary: "Read a working-day calendar",
    method: "get",
    path: "/calendars/{id}",
    answer: contract.WorkingDayCalendar,
    handle: (call, { id }) => operations.getCalendar(call, id),
  }),
  route({
    name: "deleteCalendar",
    summary: "Delete a working-day calendar that no live schedule uses",
    method: "delete",
    path: "/calendars/{id}",
    needs: "workflows:write",
    handle: (call, { id }) => operations.deleteCalendar(call, id),
  }),
];
