import { parseInput } from "../contract/parse.js";
import { WorkflowId } from "../contract/workflows.js";
import * as change from "../operations/change-schedules.js";
import { cancelExecution, retryExecution, retryExecutions } from "../operations/executions.js";
import { triggerSchedule } from "../operations/run-schedules.js";
import { setWorkflowPaused } from "../operations/workflows.js";
import type { Done } from "./ui/toast.js";
import { href, type Query, redirect, type Visit } from "./visit.js";

type Action = (visit: Visit, id: string) => Promise<Response>;

function finish(visit: Visit, path: string, done: Done, query: Query = {}): Response {
  return redirect(href(visit, path, { ...query, done }));
}

function onSchedule(operation: typeof change.pauseSchedule, done: Done): Action {
  return async (visit, id) => finish(visit, `/schedules/${(await operation(visit, { id })).id}`, done);
}

function onExecution(operation: typeof retryExecution, done: Done): Action {
  return async (visit, id) => finish(visit, `/executions/${(await operation(visit, id)).id}`, done);
}

function setPaused(paused: boolean, done: Done): Action {
  return async (visit, id) => {
    await setWorkflowPaused(visit, id, paused);
    return finish(visit, "/workflows", done, { page: visit.query.get("page") });
  };
}

/** Every button but the form's. Each posts, and is sent on to a page that says what was done. */
export const ACTIONS: Record<string, Action> = {
  "/schedules/:id/pause": onSchedule(change.pauseSchedule, "paused"),
  "/schedules/:id/resume": onSchedule(change.resumeSchedule, "resumed"),
  "/schedules/:id/cancel": onSchedule(change.cancelSchedule, "cancelled"),
  async "/schedules/:id/trigger"(visit: Visit, id: string): Promise<Response> {
    return finish(visit, `/schedules/${(await triggerSchedule(visit, { id })).schedule_id}`, "triggered");
  },
  async "/schedules/:id/delete"(visit: Visit, id: string): Promise<Response> {
    await change.deleteSchedule(visit, { id });
    return finish(visit, "/schedules", "deleted");
  },
  "/executions/:id/retry": onExecution(retryExecution, "retried"),
  "/executions/:id/cancel": onExecution(cancelExecution, "execution-cancelled"),
  "/workflows/:id/pause": setPaused(true, "workflow-paused"),
  "/workflows/:id/resume": setPaused(false, "workflow-resumed"),
  async "/workflows/:id/retry"(visit: Visit, id: string): Promise<Response> {
    const { count, more } = await retryExecutions(visit, { workflow_id: parseInput(WorkflowId, { id }).id });
    const done = count === 0 ? "retried-none" : more ? "retried-some" : "retried-all";
    return finish(visit, "/executions", done, { workflowId: id, count });
  },
};
