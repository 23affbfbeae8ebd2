import * as contract from "../../contract/calendars.js";
import { parseInput } from "../../contract/parse.js";
import { PageQuery } from "../../contract/workflows.js";
import * as operations from "../../operations/calendars.js";
import { type Route, route } from "../route.js";

export const calendarRoutes: Route[] = [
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
    query: contract.PutCalendarQuery,
    body: contract.PutCalendar,
    answer: contract.SavedCalendar,
    handle: (call, { id, query, body }) =>
      operations.putCalendar(call, parseInput(contract.CalendarId, { id }).id, body, query),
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
