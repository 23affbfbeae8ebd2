import { LAST_INSTANT } from "../calendar/index.js";
import type { Run, RunResult, Task, TaskSummary } from "../contract/agent-tool-answers.js";
import type { Execution, ExecutionSummary } from "../contract/executions.js";
import type { Schedule } from "../contract/schedules.js";
import { isSameJson } from "../core/json.js";
import { iso } from "../core/time.js";
import type { Context } from "./context.js";
import { shorten } from "./label.js";
import { withoutAbsent } from "./pins.js";
import { bounded, showInBothZones, showTime } from "./show.js";
import { cronOfTask, repeats } from "./task-timing.js";

const LISTED_TEXT_CHARACTERS = 80;
const LATER_RUNS = 2;

export function summarizeTask(task: Schedule, { zone, mode, pins }: Context): TaskSummary {
  const { label, next_run_at, task_text } = task;
  return withoutAbsent({
    task_id: task.id,
    label,
    status: task.status,
    schedule: task.description,
    next_run: next_run_at && showInBothZones(Date.parse(next_run_at), zone, task.timezone),
    next_run_at: mode === "manual" ? next_run_at : null,
    workflow_id: pins.workflow_id ? null : task.workflow_id,
    task_text: task_text && task_text !== label ? shorten(task_text, LISTED_TEXT_CHARACTERS) : null,
  });
}

/** Without metadata and scope, which are the host's, and without a word that a consumer wrote. */
export async function presentTask(task: Schedule, context: Context): Promise<Task> {
  const show = (instant: number): string => showInBothZones(instant, context.zone, task.timezone);
  const later = (await laterRuns(task, context)).map(show);
  const skips = task.skips.map((skip) => (skip.includes("T") ? show(Date.parse(skip)) : skip));
  const moves = task.moves.map(({ from, to }) => `${show(Date.parse(from))} to ${show(Date.parse(to))}`);
  return withoutAbsent({
    ...summarizeTask(task, context),
    later_runs: later.length > 0 ? later : null,
    custom_cron: cronOfTask(task),
    rrule: bounded(task.rrule),
    runs_left: task.max_runs === null ? null : Math.max(task.max_runs - task.run_count, 0),
    skips: skips.length > 0 ? skips : null,
    moves: moves.length > 0 ? moves : null,
    paused_until: task.paused_until && show(Date.parse(task.paused_until)),
    task_text: bounded(task.task_text),
    params: isSameJson(task.params, {}) ? null : bounded(task.params),
    target_node_id: bounded(task.target_node_id),
    priority: task.priority,
    max_retries: task.max_retries,
    last_execution: task.last_execution && presentRun(task.last_execution, context),
  });
}

function presentRun({ id, status, scheduled_for }: ExecutionSummary, { zone }: Context): Run {
  return { execution_id: id, status, scheduled_for: showTime(Date.parse(scheduled_for), zone) };
}

export function presentResult(execution: Execution, context: Context): RunResult {
  const show = (instant: string | null): string | null => instant && showTime(Date.parse(instant), context.zone);
  const { result, error, attempts } = execution;
  const response = result === null ? attempts.at(-1)?.response : null;
  return withoutAbsent({
    ...presentRun(execution, context),
    task_id: execution.schedule_id,
    attempts: attempts.length,
    finished_at: show(execution.finished_at),
    next_attempt_at: show(execution.next_attempt_at),
    untrusted_data: withoutAbsent({ result: bounded(result), error: bounded(error), response: bounded(response) }),
  });
}

/** It never fails, since the change that it follows has been made. */
async function laterRuns(task: Schedule, context: Context): Promise<number[]> {
  if (!task.next_run_at || task.jitter_secs > 0 || !(repeats(task) || task.snoozed_until)) return [];
  const from = Date.parse(task.next_run_at) + 1;
  const query = { schedule_id: task.id, from: iso(from), to: iso(LAST_INSTANT), limit: LATER_RUNS };
  const page = await context.backend.listOccurrences(query).catch(() => undefined);
  return page?.occurrences.map(({ scheduled_for }) => Date.parse(scheduled_for)) ?? [];
}
