import type { OptionValues } from "commander";
import type { Occurrence } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import { connect } from "../connection.js";
import { type Action, CommandError, type Context } from "../context.js";
import { type Fields, fieldsOf, requireChange } from "../fields.js";
import { shortTime } from "../output.js";
import { fieldLines, showList } from "../show.js";

const RENAMED = { to: "url", tag: "tags" };

export const list: Action = async (context, options) => {
  const client = await connect(context);
  await showList(context, options, {
    name: "schedules",
    read: client.listSchedules,
    columns: {
      ID: ({ id }: Schedule) => id,
      KEY: ({ key }) => key,
      STATUS: ({ status }) => status,
      NEXT: ({ next_run_at }) => shortTime(next_run_at),
      LAST: ({ last_execution }) => last_execution?.status,
      WORKFLOW: ({ workflow_id }) => workflow_id,
      SCHEDULE: ({ label, description }) => (label ? `${label}: ${description}` : description),
    },
  });
};

export const occurrences: Action = async (context, options) => {
  const client = await connect(context);
  await showList(context, options, {
    name: "occurrences",
    read: client.listOccurrences,
    columns: {
      DUE: ({ scheduled_for }: Occurrence) => shortTime(scheduled_for),
      SCHEDULE: ({ schedule_id }) => schedule_id,
      KEY: ({ key }) => key,
      WORKFLOW: ({ workflow_id }) => workflow_id,
      LABEL: ({ label }) => label,
      NOTE: ({ skipped, moved_from }) => (skipped ? "skipped" : moved_from && `moved from ${shortTime(moved_from)}`),
    },
  });
};

export const get: Action = async (context, options, [id = ""]) => {
  const schedule = await (await connect(context)).getSchedule(id, fieldsOf(options));
  const { last_execution: last, ...fields } = schedule;
  const last_execution = last && `${last.status}, due ${last.scheduled_for}`;
  context.output.result(schedule, fieldLines({ ...fields, last_execution }));
};

export const create: Action = async (context, { idempotencyKey, ...options }) => {
  if ((options.to === undefined) === (options.workflowId === undefined)) {
    throw new CommandError("Say where it goes, with one of --to <url> and --workflow-id <id>.");
  }
  showState(context, await (await connect(context)).createSchedule(fieldsOf(options, RENAMED), { idempotencyKey }));
};

export const update: Action = async (context, options, [id = ""]) => {
  const [scope, fields] = splitScope(options);
  showState(context, await (await connect(context)).updateSchedule(id, requireChange(fields), scope));
};

export const skip: Action = async (context, options, [id = ""]) => {
  const [scope, fields] = splitScope(options);
  showState(context, await (await connect(context)).skipSchedule(id, fields, scope));
};

export const snooze: Action = async (context, options, [id = "", until = ""]) => {
  const [scope, fields] = splitScope(options);
  const schedule = await (await connect(context)).snoozeSchedule(id, { ...fields, until }, scope);
  if (options.dryRun) context.output.result(schedule, ["Nothing was changed."]);
  else showState(context, schedule);
};

export const move: Action = async (context, { to, ...options }, [id = ""]) => {
  const [scope, fields] = splitScope(options);
  showState(context, await (await connect(context)).moveSchedule(id, { ...fields, to }, scope));
};

/** The scope flags find the schedule, and the others say what to do with it. */
function splitScope(options: OptionValues): [scope: Fields, fields: Fields] {
  const { tenantId, workspaceId, userId, ...others } = options;
  const scope = Object.entries({ tenantId, workspaceId, userId }).filter(([, value]) => value !== undefined);
  return [fieldsOf(Object.fromEntries(scope)), fieldsOf(others, RENAMED)];
}

function changeWith(method: `${"pause" | "resume" | "cancel" | "unskip" | "unmove" | "unsnooze"}Schedule`): Action {
  return async (context, options, [id = ""]) => {
    showState(context, await (await connect(context))[method](id, fieldsOf(options)));
  };
}

export const pause: Action = changeWith("pauseSchedule");
export const resume: Action = changeWith("resumeSchedule");
export const cancel: Action = changeWith("cancelSchedule");
export const unskip: Action = changeWith("unskipSchedule");
export const unmove: Action = changeWith("unmoveSchedule");
export const unsnooze: Action = changeWith("unsnoozeSchedule");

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
