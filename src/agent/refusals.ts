/** The scheduler's refusals speak of REST's fields and routes. A model has only the tool's. */
import { ScheduleToolError } from "../contract/agent-tool-answers.js";
import { TicklessError } from "../contract/errors.js";
import { storable } from "../core/json.js";
import type { Context } from "./context.js";
import { showTime } from "./show.js";

const FOR_THE_HOST = "No other input will help: tell the user that the tool's setup needs fixing.";
const UNCERTAIN =
  "The scheduler failed or could not be reached, so a change may or may not have been made. " +
  "Check with list_tasks before you repeat it.";

const REWORDINGS: [RegExp, string][] = [
  [/\d{4}-[\d-]+T[\d:]+Z \((\w{3} [\d :-]+) in ([^)]+)\)/g, "$1 ($2)"],
  [/ It is now [^.]+\./, ""],
  [/ To delay the first run of a recurring schedule, use start_at\./, ""],
  [/\d{4}-\d\d-\d\d 08:00 \(with a timezone\), \S+/, "YYYY-MM-DD HH:MM (local time), 08:00"],
  [/Add the date, or give the zone in timezone\.$/, "Give the local time, with no offset."],
  [/Give the zone in timezone, or use an offset like \S+$/, "Give only the local time."],
  [/Give one of cron, run_at, frequency, every or rrule\.$/, "Give run_at, frequency, custom_cron or rrule."],
  [/For a fixed interval, use the field every, such as 90m\.$/, 'Use five fields, such as "*/30 * * * *".'],
  [/ Set on_day_off to next or previous\.| Change on_day_off or the timing\./, " Choose another day."],
  [/\bmove it instead\./, "use move_run instead."],
  [/, or undo the snooze( first)?\./, "."],
  [/\bstart_at\b/, "run_at"],
  [/\b([Tt]he|this) schedule\b(?!')/g, "$1 task"],
  [/the schedule's content/, "the task's content"],
];

export function toToolError(error: unknown, context: Context): ScheduleToolError {
  const refusal = asRefusal(error);
  const message = `${storable(reword(refusal, context))} It is now ${showTime(context.now(), context.zone)}.`;
  return new ScheduleToolError(refusal.code, message, { cause: error });
}

function asRefusal(error: unknown): TicklessError {
  return error instanceof TicklessError ? error : new TicklessError("internal_error", UNCERTAIN);
}

export function reword(error: unknown, { pins }: Context): string {
  const { code, status, field, reason } = asRefusal(error);
  if (code === "busy") return "Others were changing the same task, so nothing was changed. Repeat the call.";
  if (status >= 500) return UNCERTAIN;
  if (code === "unauthorized") return `The tool's API key is wrong or has been revoked. ${FOR_THE_HOST}`;
  if (code === "declared_schedule") {
    return "An app's code declares this task, so it cannot be changed or removed here. Use pause_task to stop it.";
  }
  if (code === "quota_exceeded") return `${inToolTerms(reason)} Tell the user of this limit.`;
  if (code === "conflict") return "Another task has taken this one's place. Find it with list_tasks.";
  if (code === "unknown_workflow" || (code === "forbidden" && field === "workflow_id")) {
    return pins.workflow_id
      ? `The tool's workflow does not exist, or its key may not use it. ${FOR_THE_HOST}`
      : "workflow_id: is not a workflow that this tool can use. Take one that list_tasks shows, or ask the user.";
  }
  if (field === "allowPreview") return `The tool runs in a preview deployment, so it changes nothing. ${FOR_THE_HOST}`;
  if (code === "forbidden") {
    const permission = /schedules:\w+/.exec(reason)?.[0];
    return permission
      ? `The tool's key lacks the permission ${permission}. Tell the user that you are not allowed to do this.`
      : `The tool's ${field} lies outside its key's scope. ${FOR_THE_HOST}`;
  }
  const name =
    field && ["start_at", "until", "at", "from"].includes(field) ? "run_at" : field === "to" ? "end_at" : field;
  return name ? `${name}: ${inToolTerms(reason)}` : inToolTerms(reason);
}

export function inToolTerms(text: string): string {
  return REWORDINGS.reduce((words, [pattern, replacement]) => words.replace(pattern, replacement), text);
}
