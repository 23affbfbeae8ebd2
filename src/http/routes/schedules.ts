import { BulkResult, Execution, ExecutionPage, HistoryQuery } from "../../contract/executions.js";
import * as contract from "../../contract/schedules.js";
import { Metrics, MetricsQuery } from "../../contract/status.js";
import { Pause } from "../../contract/timing.js";
import { listHistory } from "../../operations/executions/executions.js";
import { getMetrics } from "../../operations/monitoring/metrics.js";
import { bulkChangeSchedules } from "../../operations/schedules/bulk.js";
import * as change from "../../operations/schedules/change.js";
import { createSchedule, createSchedules } from "../../operations/schedules/create.js";
import { previewSchedule } from "../../operations/schedules/preview.js";
import { getSchedule, listSchedules } from "../../operations/schedules/read.js";
import { backfillSchedule, triggerSchedule } from "../../operations/schedules/run.js";
import { type Route, route } from "../route.js";

/** Fixed words come before `{id}`, which would match them too. */
export const scheduleRoutes: Route[] = [
  route({
    name: "createSchedule",
    summary: "Create a schedule, or replace the live one with the same key",
    description: "It answers 201, or 200 if the key exists.",
    method: "post",
    path: "/schedules",
    body: contract.CreateSchedule,
    answer: contract.Schedule,
    statuses: [201, 200],
    async handle(call, { body, setStatus }) {
      const { schedule, created } = await createSchedule(call, body);
      if (!created) setStatus(200);
      return schedule;
    },
  }),
  route({
    name: "listSchedules",
    summary: "List schedules, newest first",
    method: "get",
    path: "/schedules",
    query: contract.ScheduleQuery,
    answer: contract.SchedulePage,
    handle: (call, { query }) => listSchedules(call, query),
  }),
  route({
    name: "getMetrics",
    summary: "Counts, recent outcomes and lateness",
    method: "get",
    path: "/schedules/metrics",
    query: MetricsQuery,
    answer: Metrics,
    handle: (call, { query }) => getMetrics(call, query),
  }),
  route({
    name: "createSchedules",
    summary: "Create up to 1,000 schedules, all or none",
    description: "The answer has them in the order of the request.",
    method: "post",
    path: "/schedules/batch",
    body: contract.CreateSchedules,
    answer: contract.ScheduleList,
    statuses: [201],
    handle: async (call, { body }) => ({ schedules: await createSchedules(call, body.schedules) }),
  }),
  route({
    name: "bulkSchedules",
    summary: "Pause, resume, cancel or delete the schedules that match a filter",
    description:
      "One call takes up to 500, so repeat it while it answers more. Declared schedules are never cancelled or deleted.",
    method: "post",
    path: "/schedules/bulk",
    body: contract.BulkSchedules,
    answer: BulkResult,
    handle: (call, { body }) => bulkChangeSchedules(call, body),
  }),
  route({
    name: "previewSchedule",
    summary: "Show the next fire times of a timing, or of a schedule after an edit",
    method: "post",
    path: "/schedules/preview",
    needs: null,
    body: contract.Preview,
    answer: contract.PreviewResult,
    handle: (call, { body }) => previewSchedule(call, body),
  }),
  route({
    name: "getSchedule",
    summary: "Read a schedule by id or key",
    method: "get",
    path: "/schedules/{id}",
    query: contract.ScopeQuery,
    answer: contract.Schedule,
    handle: (call, { id, query }) => getSchedule(call, { id, ...query }),
  }),
  route({
    name: "updateSchedule",
    summary: "Change a schedule",
    description: "Only a changed timing moves next_run_at. A schedule that is no longer live answers 409.",
    method: "patch",
    path: "/schedules/{id}",
    query: contract.ScopeQuery,
    body: contract.UpdateSchedule,
    answer: contract.Schedule,
    handle: (call, { id, query, body }) => change.updateSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "cancelSchedule",
    summary: "Cancel a schedule, keeping its history",
    description: "One that has completed or failed answers 409.",
    method: "delete",
    path: "/schedules/{id}",
    query: contract.ScopeQuery,
    answer: contract.Schedule,
    handle: (call, { id, query }) => change.cancelSchedule(call, { id, ...query }),
  }),
  route({
    name: "deleteSchedule",
    summary: "Delete a schedule and its history",
    method: "delete",
    path: "/schedules/{id}/hard",
    query: contract.ScopeQuery,
    handle: (call, { id, query }) => change.deleteSchedule(call, { id, ...query }),
  }),
  route({
    name: "pauseSchedule",
    summary: "Pause a schedule, and hold its retries, queued runs and snooze",
    method: "post",
    path: "/schedules/{id}/pause",
    query: contract.ScopeQuery,
    body: Pause,
    answer: contract.Schedule,
    handle: (call, { id, query, body }) => change.pauseSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "resumeSchedule",
    summary: "Resume a schedule from now, and release what its pause held",
    description: "A failed one-off fires again at once.",
    method: "post",
    path: "/schedules/{id}/resume",
    query: contract.ScopeQuery,
    answer: contract.Schedule,
    handle: (call, { id, query }) => change.resumeSchedule(call, { id, ...query }),
  }),
  route({
    name: "triggerSchedule",
    summary: "Run a schedule once more, now",
    description: "It runs even if the schedule is paused.",
    method: "post",
    path: "/schedules/{id}/trigger",
    query: contract.ScopeQuery,
    answer: Execution,
    statuses: [202],
    handle: (call, { id, query }) => triggerSchedule(call, { id, ...query }),
  }),
  route({
    name: "backfillSchedule",
    summary: "Run the past occurrences in a range that have not succeeded",
    description: "It takes up to 1,000, by today's timing. One that is on record keeps its id.",
    method: "post",
    path: "/schedules/{id}/backfill",
    query: contract.ScopeQuery,
    body: contract.Backfill,
    answer: contract.BackfillResult,
    statuses: [202],
    handle: (call, { id, query, body }) => backfillSchedule(call, { id, ...query }, body),
  }),
  route({
    name: "listScheduleExecutions",
    summary: "Read a schedule's history, newest first",
    method: "get",
    path: "/schedules/{id}/executions",
    query: HistoryQuery,
    answer: ExecutionPage,
    handle: (call, { id, query }) => listHistory(call, id, query),
  }),
];
