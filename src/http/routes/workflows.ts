import { parseInput } from "../../contract/parse.js";
import * as contract from "../../contract/workflows.js";
import * as operations from "../../operations/workflows.js";
import { type Route, route } from "../route.js";

export const workflowRoutes: Route[] = [
  route({
    name: "listWorkflows",
    summary: "List workflows, newest first",
    method: "get",
    path: "/workflows",
    query: contract.PageQuery,
    answer: contract.WorkflowPage,
    handle: (call, { query }) => operations.listWorkflows(call, query),
  }),
  route({
    name: "putWorkflow",
    summary: "Create or replace a workflow",
    method: "put",
    path: "/workflows/{id}",
    body: contract.PutWorkflow,
    answer: contract.WorkflowWithSecret,
    handle: (call, { id, body }) => operations.putWorkflow(call, parseInput(contract.WorkflowId, { id }).id, body),
  }),
  route({
    name: "getWorkflow",
    summary: "Read a workflow",
    method: "get",
    path: "/workflows/{id}",
    answer: contract.Workflow,
    handle: (call, { id }) => operations.getWorkflow(call, id),
  }),
  route({
    name: "updateWorkflow",
    summary: "Change a workflow",
    method: "patch",
    path: "/workflows/{id}",
    body: contract.UpdateWorkflow,
    answer: contract.Workflow,
    handle: (call, { id, body }) => operations.updateWorkflow(call, id, body),
  }),
  route({
    name: "deleteWorkflow",
    summary: "Delete a workflow that no live schedule uses",
    method: "delete",
    path: "/workflows/{id}",
    handle: (call, { id }) => operations.deleteWorkflow(call, id),
  }),
  route({
    name: "getWorkflowSecret",
    summary: "Read the signing secret",
    method: "get",
    path: "/workflows/{id}/secret",
    answer: contract.Secret,
    handle: (call, { id }) => operations.getWorkflowSecret(call, id),
  }),
  route({
    name: "rotateWorkflowSecret",
    summary: "Replace the signing secret; both sign for 24 hours",
    method: "post",
    path: "/workflows/{id}/secret/rotate",
    body: contract.RotateSecret,
    answer: contract.Secret,
    handle: (call, { id, body }) => operations.rotateWorkflowSecret(call, id, body.secret),
  }),
  route({
    name: "pauseWorkflow",
    summary: "Hold a workflow's deliveries",
    method: "post",
    path: "/workflows/{id}/pause",
    answer: contract.Workflow,
    handle: (call, { id }) => operations.setWorkflowPaused(call, id, true),
  }),
  route({
    name: "resumeWorkflow",
    summary: "Release what was held",
    method: "post",
    path: "/workflows/{id}/resume",
    answer: contract.Workflow,
    handle: (call, { id }) => operations.setWorkflowPaused(call, id, false),
  }),
];
