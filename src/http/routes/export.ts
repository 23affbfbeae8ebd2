import { Execution } from "../../contract/executions.js";
import * as contract from "../../contract/export.js";
import { ScopeQuery } from "../../contract/schedules.js";
import * as sequences from "../../contract/sequence-export.js";
import { exportSequences, exportSignals, restoreSequence } from "../../operations/executions/sequence-export.js";
import { exportSchedules, exportWorkflows } from "../../operations/export.js";
import { type Route, route } from "../route.js";

export const exportRoutes: Route[] = [
  route({
    name: "exportSchedules",
    summary: "Read live schedules in a form that fires at the same times elsewhere",
    description: "It needs admin and schedules:read.",
    method: "get",
    path: "/export/schedules",
    query: contract.ScheduleExportQuery,
    answer: contract.ScheduleExport,
    handle: (call, { query }) => exportSchedules(call, query),
  }),
  route({
    name: "exportWorkflows",
    summary: "Read workflows with their secrets and header values",
    description: "It needs admin and workflows:write.",
    method: "get",
    path: "/export/workflows",
    query: contract.WorkflowExportQuery,
    answer: contract.WorkflowExport,
    handle: (call, { query }) => exportWorkflows(call, query),
  }),
  route({
    name: "exportSequences",
    summary: "Read the sequences that are under way, with their steps",
    description: "It needs admin and schedules:read.",
    method: "get",
    path: "/export/sequences",
    query: sequences.SequenceExportQuery,
    answer: sequences.SequenceExport,
    handle: (call, { query }) => exportSequences(call, query),
  }),
  route({
    name: "exportSignals",
    summary: "Read the signals that no wait has taken yet",
    description: "It needs admin and schedules:read.",
    method: "get",
    path: "/export/signals",
    query: contract.ScheduleExportQuery,
    answer: sequences.SignalExport,
    handle: (call, { query }) => exportSignals(call, query),
  }),
  route({
    name: "restoreSequence",
    summary: "Give a schedule a sequence that was exported",
    description:
      "It needs admin and schedules:write. A one-off must have been created paused, so that it has no run yet. A repeat changes nothing.",
    method: "put",
    path: "/schedules/{id}/sequences",
    needs: "admin",
    query: ScopeQuery,
    body: sequences.RestoreSequence,
    answer: Execution,
    handle: (call, { id, query, body }) => restoreSequence(call, { id, ...query }, body),
  }),
];
