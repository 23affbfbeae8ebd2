import * as contract from "../../contract/export.js";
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
];
