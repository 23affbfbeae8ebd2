import { Move, OccurrencePage, OccurrenceQuery, Skip, Snooze, UndoQuery } from "../../contract/occurrences.js";
import { Schedule, ScopeQuery } from "../../contract/schedules.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { moveSchedule, unmoveSchedule } from "../../operations/schedules/move.js";
import { skipSchedule, unskipSchedule } from "../../operations/schedules/skip.js";
import { snoozeSchedule, unsnoozeSchedule } from "../../operations/schedules/snooze.js";
import { type Route, route } from "../route.js";

export const occurrenceRoutes: Route[] = [
  route({
    name: "skipSchedule",
    summary: "Keep the next occurrence, or a given one, from firing",
    description: "The skip follows its occurrence if a holiday or an edit shifts it.",
    method: "post",
    path: "/schedules/{id}/skip",
    query: ScopeQuery,
    body: Skip,
    answer: Schedule,
    handle: (call, { id, query, body }) => skipSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "unskipSchedule",
    summary: "Take back a skip",
    description: "It changes nothing if the run is not skipped.",
    method: "delete",
    path: "/schedules/{id}/skip",
    query: UndoQuery,
    answer: Schedule,
    handle: (call, { id, query: { at, ...query } }) => unskipSchedule(call, { id, ...query }, { at }),
  }),
  route({
    name: "moveSchedule",
    summary: "Give the next occurrence, or a given one, another time",
    description: "Send either by or to. No other occurrence changes.",
    method: "post",
    path: "/schedules/{id}/move",
    query: ScopeQuery,
    body: Move,
    answer: Schedule,
    handle: (call, { id, query, body }) => moveSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "unmoveSchedule",
    summary: "Put a moved run back at its usual time",
    description: "It is refused once the usual time has passed.",
    method: "delete",
    path: "/schedules/{id}/move",
    query: UndoQuery,
    answer: Schedule,
    handle: (call, { id, query: { at, ...query } }) => unmoveSchedule(call, { id, ...query }, { at }),
  }),
  route({
    name: "snoozeSchedule",
    summary: "Run a schedule once at a later time, in place of its occurrences until then",
    description: "The answer warns if the snooze replaces no run, or several.",
    method: "post",
    path: "/schedules/{id}/snooze",
    query: ScopeQuery,
    body: Snooze,
    answer: Schedule,
    handle: (call, { id, query, body }) => snoozeSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "unsnoozeSchedule",
    summary: "Take back a snooze whose run has not begun",
    description: "Occurrences that have passed during the snooze are not sent.",
    method: "delete",
    path: "/schedules/{id}/snooze",
    query: ScopeQuery,
    answer: Schedule,
    handle: (call, { id, query }) => unsnoozeSchedule(call, { id, ...query }),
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
];
