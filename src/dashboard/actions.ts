import { TicklessError } from "../contract/errors.js";
import { Undo } from "../contract/occurrences.js";
import { parseInput } from "../contract/parse.js";
import { EndStep } from "../contract/sequences.js";
import { Pause } from "../contract/timing.js";
import { WorkflowId } from "../contract/workflows.js";
import { readText } from "../http/request.js";
import { deleteCalendar } from "../operations/calendars.js";
import { authorize } from "../operations/caller.js";
import { cancelExecution, retryExecution, retryExecutions } from "../operations/executions/executions.js";
import { consequenceOfTrigger, forecastResume } from "../operations/executions/forecast.js";
import { endStep } from "../operations/executions/signals.js";
import { withIdempotencyKey } from "../operations/idempotency.js";
import * as change from "../operations/schedules/change.js";
import { unmoveSchedule } from "../operations/schedules/move.js";
import { consequenceOfResume } from "../operations/schedules/preview-changes.js";
import { triggerSchedule } from "../operations/schedules/run.js";
import { skipSchedule, unskipSchedule } from "../operations/schedules/skip.js";
import { unsnoozeSchedule } from "../operations/schedules/snooze.js";
import { deleteWorkflow, rotateWorkflowSecret, setWorkflowPaused } from "../operations/workflows/workflows.js";
import { heldRunsQuestion, questionPage } from "./pages/question.js";
import { workflowPath } from "./ui/links.js";
import { finishOnRun } from "./ui/run-controls.js";
import { type Done, finish, finishSaving } from "./ui/toast.js";
import type { Page, Visit } from "./visit.js";

type Action = (visit: Visit, id: string, fields: Record<string, string>) => Promise<Page | Response>;

const MAX_FORM_BYTES = 16 * 1024;
const WOULD_BE_SKIPPED =
  "An earlier run has not finished, and this schedule skips a run that would overlap another. So none was queued. Wait for that run to end, or cancel it.";
const RESUME_QUESTIONS = {
  ends: {
    title: "Resume, and end this schedule?",
    text: "It has no run left, so resuming completes it for good. To keep it, first edit its end or its most runs.",
    yes: "Resume and end",
  },
  releases: {
    title: "Resume, and send what is held?",
    text: "The pause has held runs that are due by now, so resuming releases them at once. To drop one, cancel it first.",
    yes: "Resume and send",
  },
  fires: {
    title: "Resume, and fire at once?",
    text: "Its time has passed, so resuming sends it now.",
    yes: "Resume and fire",
  },
};

/** Reads what a button posted, and carries out its action under the button's idempotency key. */
export function onPress(action: Action): (visit: Visit, id: string) => ReturnType<Action> {
  return async (visit, id) => {
    const entries = [...new URLSearchParams(await readText(visit.request, MAX_FORM_BYTES))];
    const { idempotency_key: key, ...fields } = Object.fromEntries(entries.filter(([, text]) => text.trim() !== ""));
    return action(key ? await withIdempotencyKey(visit, key, visit.path) : visit, id, fields);
  };
}

function onRun(operation: typeof unskipSchedule, done: Done): Action {
  return async (visit, id) => {
    const run = parseInput(Undo, { at: visit.query.get("at") ?? undefined });
    return finishOnRun(visit, await operation(visit, { id }, run), done);
  };
}

function onExecution(operation: typeof retryExecution, done: Done): Action {
  return async (visit, id) => finish(visit, `/executions/${(await operation(visit, id)).id}`, done);
}

/** Back to the list as it was, if the button stood there. */
function finishOnWorkflow(visit: Visit, id: string, done: Done): Response {
  const { from, q, page } = Object.fromEntries(visit.query);
  return from === "list" ? finish(visit, "/workflows", done, { q, page }) : finish(visit, workflowPath(id), done);
}

/** Every button but a form's. Each posts, and is sent on to a page that says what was done. */
export const ACTIONS: Record<string, Action> = {
  async "/schedules/:id/pause"(visit, id) {
    return finish(visit, `/schedules/${(await change.pauseSchedule(visit, { id })).id}`, "paused");
  },
  async "/schedules/:id/resume"(visit, id) {
    authorize(visit, "schedules:write");
    const consequence = !visit.query.has("confirmed") && (await consequenceOfResume(visit, { id }));
    if (consequence) return questionPage(visit, RESUME_QUESTIONS[consequence]);
    const resumed = await change.resumeSchedule(visit, { id });
    return finishSaving(visit, `/schedules/${resumed.id}`, "resumed", resumed.warnings);
  },
  "/schedules/:id/skip": onRun(skipSchedule, "skipped"),
  "/schedules/:id/unskip": onRun(unskipSchedule, "restored"),
  "/schedules/:id/unmove": onRun(unmoveSchedule, "restored"),
  "/schedules/:id/unsnooze": onRun(unsnoozeSchedule, "unsnoozed"),
  async "/schedules/:id/cancel"(visit, id) {
    return finish(visit, `/schedules/${(await change.cancelSchedule(visit, { id })).id}`, "cancelled");
  },
  async "/schedules/:id/trigger"(visit, id) {
    const consequence = await consequenceOfTrigger(visit, { id });
    if (consequence === "skipped") throw new TicklessError("wrong_state", WOULD_BE_SKIPPED);
    const { schedule_id } = await triggerSchedule(visit, { id });
    return finish(visit, `/schedules/${schedule_id}`, consequence ? "triggered-waits" : "triggered");
  },
  async "/schedules/:id/delete"(visit, id) {
    await change.deleteSchedule(visit, { id });
    return finish(visit, "/schedules", "deleted", Object.fromEntries(visit.query));
  },

  "/executions/:id/retry": onExecution(retryExecution, "retried"),
  "/executions/:id/cancel": onExecution(cancelExecution, "execution-cancelled"),
  async "/executions/:id/wake"(visit, id) {
    const step = parseInput(EndStep, {
      name: visit.query.get("name"),
      count: Number(visit.query.get("count")) || null,
    });
    return finish(visit, `/executions/${(await endStep(visit, id, step)).id}`, "woken");
  },

  async "/workflows/:id/pause"(visit, id, fields) {
    await setWorkflowPaused(visit, id, true, parseInput(Pause, fields).reason);
    return finishOnWorkflow(visit, id, "workflow-paused");
  },
  async "/workflows/:id/resume"(visit, id) {
    authorize(visit, "workflows:write");
    const forecast = !visit.query.has("confirmed") && (await forecastResume(visit, id));
    if (forecast && forecast.held > 0) return questionPage(visit, heldRunsQuestion(forecast));
    await setWorkflowPaused(visit, id, false);
    return finishOnWorkflow(visit, id, "workflow-resumed");
  },
  async "/workflows/:id/retry"(visit, id) {
    const { count, more } = await retryExecutions(visit, { workflow_id: parseInput(WorkflowId, { id }).id });
    const done = count === 0 ? "retried-none" : more ? "retried-some" : "retried-all";
    return finish(visit, "/executions", done, { workflowId: id, count });
  },
  async "/workflows/:id/rotate"(visit, id) {
    await rotateWorkflowSecret(visit, id);
    return finish(visit, `${workflowPath(id)}/secret`, "secret-rotated");
  },
  async "/workflows/:id/delete"(visit, id) {
    await deleteWorkflow(visit, id);
    return finish(visit, "/workflows", "workflow-deleted", Object.fromEntries(visit.query));
  },

  async "/calendars/:id/delete"(visit, id) {
    await deleteCalendar(visit, id);
    return finish(visit, "/calendars", "calendar-deleted");
  },
};
