import type { OptionValues } from "commander";
import type { Schedule } from "../contract/schedules.js";
import { connect } from "./connection.js";
import { type Action, CommandError, type Context } from "./context.js";
import { shortTime, table } from "./output.js";

/** Flags are the API's fields with hyphens, which Commander turns into camel case. */
function fieldsOf(options: OptionValues): Record<string, never> {
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [snakeCase(name), value as never]));
}

export const list: Action = async (context, { all, search, ...options }) => {
  const client = await connect(context);
  const query = { ...fieldsOf(options), q: search };
  const page = all ? { schedules: [], total: 0 } : await client.listSchedules(query);
  for await (const schedule of all ? client.iterateSchedules(query) : []) {
    page.total = page.schedules.push(schedule);
    if (page.total % 500 === 0) context.output.progress(`Read ${page.total} schedules`);
  }
  const rows = page.schedules.map((schedule) => [
    schedule.id,
    schedule.key,
    schedule.status,
    shortTime(schedule.next_run_at),
    schedule.last_execution?.status,
    schedule.workflow_id,
    schedule.label ? `${schedule.label}: ${schedule.description}` : schedule.description,
  ]);
  showPage(context, page, "schedules", [["ID", "KEY", "STATUS", "NEXT", "LAST", "WORKFLOW", "SCHEDULE"], ...rows]);
};

export const history: Action = async (context, options, [id = ""]) => {
  const page = await (await connect(context)).listScheduleExecutions(id, fieldsOf(options));
  const rows = page.executions.map((execution) => [
    execution.id,
    shortTime(execution.scheduled_for),
    execution.trigger,
    execution.status,
    execution.attempts.length,
    execution.duration_ms,
    execution.error ?? "",
  ]);
  showPage(context, page, "executions", [["ID", "DUE", "TRIGGER", "STATUS", "ATTEMPTS", "MS", "ERROR"], ...rows]);
};

function showPage(
  { output }: Context,
  page: { total: number },
  plural: string,
  rows: Parameters<typeof table>[0],
): void {
  const shown = rows.length - 1;
  output.result(page, shown > 0 ? table(rows) : [`No ${plural}.`]);
  if (shown < page.total && !output.isJson)
    output.note(`${shown} of ${page.total}. For more, use --limit and --offset.`);
}

export const get: Action = async (context, options, [id = ""]) => {
  const schedule = await (await connect(context)).getSchedule(id, fieldsOf(options));
  const { last_execution: last, ...fields } = schedule;
  const rows = Object.entries({ ...fields, last_execution: last && `${last.status}, due ${last.scheduled_for}` })
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  context.output.result(schedule, table(rows));
};

export const create: Action = async (context, { to, ...options }) => {
  if ((to === undefined) === (options.workflowId === undefined)) {
    throw new CommandError("Say where it goes, with one of --to <url> and --workflow-id <id>.");
  }
  showState(context, await (await connect(context)).createSchedule({ ...fieldsOf(options), url: to }));
};

function changeWith(method: "pauseSchedule" | "resumeSchedule" | "cancelSchedule"): Action {
  return async (context, options, [id = ""]) => {
    showState(context, await (await connect(context))[method](id, fieldsOf(options)));
  };
}

export const pause: Action = changeWith("pauseSchedule");
export const resume: Action = changeWith("resumeSchedule");
export const cancel: Action = changeWith("cancelSchedule");

function showState({ output }: Context, schedule: Schedule): void {
  const { id, key, status, description, next_run_at } = schedule;
  const next = next_run_at ? [`Next run: ${shortTime(next_run_at)}`] : [];
  output.result(schedule, [`Schedule ${id}${key ? ` (${key})` : ""} is ${status}: ${description}`, ...next]);
}

export const trigger: Action = async (context, options, [id = ""]) => {
  const execution = await (await connect(context)).triggerSchedule(id, fieldsOf(options));
  const hint = `See how it went with \`tickless history ${execution.schedule_id}\`.`;
  context.output.result(execution, [`Execution ${execution.id} is on its way. ${hint}`]);
};
