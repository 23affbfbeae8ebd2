import type { Run, RunResult, Task, TaskSummary } from "../../contract/agent-tool-answers.js";
import type { Execution, ExecutionSummary } from "../../contract/executions.js";
import type { Schedule } from "../../contract/schedules.js";
import { TIMING_FIELDS } from "../../contract/vocabulary.js";
import { type Calendar, describeCalendar, occurrencesBetween, resolveCalendar } from "../calendar/index.js";
import { LAST_INSTANT } from "../calendar/units.js";
import { isSameJson, pick } from "../json.js";
import type { Context } from "./context.js";
import { shorten } from "./label.js";
import { withoutAbsent } from "./pins.js";
import { bounded, showInBothZones, showTime } from "./show.js";
import { cronOfTask } from "./timing.js";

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
export function presentTask(task: Schedule, context: Context): Task {
  const later = laterRuns(task).map((instant) => showInBothZones(instant, context.zone, task.timezone));
  return withoutAbsent({
    ...summarizeTask(task, context),
    later_runs: later.length > 0 ? later : null,
    custom_cron: cronOfTask(task),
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

function laterRuns(task: Schedule): number[] {
  if (!task.next_run_at || task.jitter_secs > 0 || task.max_runs !== null) return [];
  const calendar = calendarOf(task, [task.next_run_at, task.updated_at, task.created_at]);
  return calendar ? occurrencesBetween(calendar, Date.parse(task.next_run_at), LAST_INSTANT, LATER_RUNS) : [];
}

/**
 * A timing such as "daily, in 30m" took its meaning at a moment that REST does not tell.
 * A reading counts only if it has the scheduler's own description; with none, only the next run is shown.
 */
function calendarOf(task: Schedule, moments: string[]): Calendar | undefined {
  const timing = withoutAbsent(pick(task, TIMING_FIELDS));
  return moments
    .flatMap((moment) => {
      try {
        return resolveCalendar(timing, { now: Date.parse(moment), allowPast: true });
      } catch {
        return [];
      }
    })
    .find((calendar) => describeCalendar(calendar) === task.description);
}
