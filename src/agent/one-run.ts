/** The actions on one run of a task: skipping it, bringing it back, and moving it. */

import { LAST_INSTANT, readMoment } from "../calendar/index.js";
import type { ToolFields } from "../contract/agent-tool-input.js";
import { TicklessError } from "../contract/errors.js";
import type { Move } from "../contract/occurrences.js";
import type { Schedule } from "../contract/schedules.js";
import { iso } from "../core/time.js";
import { namedRun } from "./agenda.js";
import type { Context } from "./context.js";
import { dayOrTime } from "./day-words.js";
import { pinnedScope } from "./pins.js";
import { showTime } from "./show.js";
import { localTime } from "./timing.js";

export function skipRun(fields: ToolFields, task: Schedule, context: Context): Promise<Schedule> {
  return onNamedRun(context.backend.skipSchedule, fields, task, context);
}

/** A model names the run in either field. To ignore one of them would skip another run than the user asked for. */
function onNamedRun(
  change: Context["backend"]["skipSchedule" | "unskipSchedule"],
  { run_at, which_run }: ToolFields,
  task: Schedule,
  context: Context,
): Promise<Schedule> {
  const text = which_run ?? run_at;
  const send = async (): Promise<Schedule> =>
    change(task.id, pinnedScope(context), { at: text && namedRun(text, task, context) });
  return which_run ? blaming("which_run", send()) : send();
}

/** REST answers 200 when there is nothing to undo, which a model would report as a success. */
export async function undoSkip(fields: ToolFields, task: Schedule, context: Context): Promise<Schedule> {
  const restored = await onNamedRun(context.backend.unskipSchedule, fields, task, context);
  if (restored.skips.length < task.skips.length) return restored;
  const reason = task.skips.length > 0 ? "That run is not skipped. See skips in get_task." : "The task has no skip.";
  throw new TicklessError("wrong_state", reason);
}

export async function moveRun({ run_at, which_run }: ToolFields, task: Schedule, context: Context): Promise<Schedule> {
  if (!run_at)
    throw new TicklessError("invalid_input", 'is missing. Give the new time, or a delay like "2h".', "run_at");
  const run = await blaming("which_run", findRun(which_run, task, context));
  const move = { at: run === undefined ? undefined : iso(run), ...newTime(run_at, context) };
  const moving = context.backend.moveSchedule(task.id, pinnedScope(context), move);
  return blaming("run_at", moving);
}

/** A date is the tool's, which need not be the task's. Undefined leaves it to REST to say why there is no next run. */
async function findRun(which: string | undefined, task: Schedule, context: Context): Promise<number | undefined> {
  const { zone, backend } = context;
  const text = which && dayOrTime(which, context);
  if (text && readMoment(text, "which_run").form !== "date") return Date.parse(namedInstant(text, context));
  const range = text ? { from: text, to: text, timezone: zone } : { to: iso(LAST_INSTANT) };
  const { occurrences } = await backend.listOccurrences({ schedule_id: task.id, ...range, limit: 2 });
  const [first, second] = occurrences.map(({ scheduled_for }) => Date.parse(scheduled_for));
  if (!text) return first;
  if (first === undefined) throw new TicklessError("invalid_time", `${text} has no run. See the agenda.`, "which_run");
  if (second === undefined) return first;
  const reason = `${text} has several runs. Give the date and time of one, such as ${showTime(first, zone)}.`;
  throw new TicklessError("invalid_time", reason, "which_run");
}

function namedInstant(text: string, context: Context): string {
  if (readMoment(text, "which_run").form !== "delay") return localTime(text, context);
  throw new TicklessError("invalid_time", "cannot be a delay. Give the run's date, or its date and time.", "which_run");
}

function newTime(runAt: string, context: Context): Move {
  const text = dayOrTime(runAt, context);
  const isDelay = text.startsWith("-") || readMoment(text, "run_at").form === "delay";
  return isDelay ? { by: text } : { to: text, timezone: context.zone };
}

/** REST's fields `at`, `by` and `to` have other names here than in the other actions. */
async function blaming<Result>(field: "run_at" | "which_run", work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof TicklessError) || !["at", "by", "to", "from", "run_at"].includes(error.field ?? ""))
      throw error;
    throw new TicklessError(error.code, error.reason, error.field === "at" ? "which_run" : field, { cause: error });
  }
}
