import * as contract from "../../contract/executions.js";
import * as operations from "../../operations/executions/executions.js";
import { type Route, route } from "../route.js";

export const executionRoutes: Route[] = [
  route({
    name: "listExecutions",
    summary: "List executions, newest first",
    method: "get",
    path: "/executions",
    query: contract.ExecutionQuery,
    answer: contract.ExecutionPage,
    handle: (call, { query }) => operations.listExecutions(call, query),
  }),
  route({
    name: "retryExecutions",
    summary: "Retry the failed executions that match a filter",
    description: "One call takes up to 5,000, so repeat it while it answers more.",
    method: "post",
    path: "/executions/retry",
    body: contract.RetryExecutions,
    answer: contract.BulkResult,
    handle: (call, { body }) => operations.retryExecutions(call, body.filter, body.dry_run ?? false),
  }),
  route({
    name: "getExecution",
    summary: "Read an execution with its attempts",
    method: "get",
    path: "/executions/{id}",
    answer: contract.Execution,
    handle: (call, { id }) => operations.getExecution(call, id),
  }),
  route({
    name: "cancelExecution",
    summary: "Cancel an execution that has not ended",
    description: "A request that is on its way still arrives, and its next callback gets 409.",
    method: "post",
    path: "/executions/{id}/cancel",
    answer: contract.Execution,
    handle: (call, { id }) => operations.cancelExecution(call, id),
  }),
  route({
    name: "retryExecution",
    summary: "Run an execution again, under the same webhook-id",
    description: "It must have ended without success, and gets its retries afresh.",
    method: "post",
    path: "/executions/{id}/retry",
    answer: contract.Execution,
    handle: (call, { id }) => operations.retryExecution(call, id),
  }),
];
