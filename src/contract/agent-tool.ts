/** The `schedule` tool as a model sees it. MCP and `tickless/agent` both offer this definition. */
import { LIMITS } from "./limits.js";
import { FREQUENCIES, SCHEDULE_STATUSES } from "./vocabulary.js";

export const TOOL_NAME = "schedule";
export const ADVISED_LABEL_CHARACTERS = 20;

const SETTINGS = [
  "workflow_id",
  "run_at",
  "frequency",
  "custom_cron",
  "rrule",
  "every",
  "end_at",
  "max_runs",
  "calendar_id",
  "timezone",
  "task_text",
  "params",
  "label",
  "priority",
  "max_retries",
  "target_node_id",
] as const;

/** The fields that each action reads. */
export const ACTION_FIELDS = {
  list_tasks: ["workflow_id", "status", "limit", "offset"],
  agenda: ["workflow_id", "task_id", "run_at", "end_at", "timezone", "limit"],
  get_task: ["task_id"],
  get_execution_result: ["task_id", "execution_id"],
  create_task: SETTINGS,
  update_task: ["task_id", ...SETTINGS],
  skip_next: ["task_id", "which_run", "run_at", "timezone"],
  undo_skip: ["task_id", "which_run", "run_at", "timezone"],
  move_run: ["task_id", "which_run", "run_at", "timezone"],
  snooze_task: ["task_id", "run_at", "timezone"],
  pause_task: ["task_id", "task_ids"],
  resume_task: ["task_id", "task_ids"],
  cancel_task: ["task_id", "task_ids"],
  delete_task: ["task_id"],
} as const;

export type Action = keyof typeof ACTION_FIELDS;
export type ToolField = (typeof ACTION_FIELDS)[Action][number];
export const ACTIONS = Object.keys(ACTION_FIELDS) as [Action, ...Action[]];

/** What the host decides, and whoever calls the tool cannot. */
export interface Pins {
  timezone?: string;
  workflow_id?: string;
  tenant_id?: string;
  workspace_id?: string;
  user_id?: string;
  metadata?: Record<string, unknown>;
}

export interface ToolSetup {
  mode: "llm" | "manual";
  strict: boolean;
  pins: Pins;
}

type Property = { type: string; description: string; enum?: readonly string[]; additionalProperties?: object };

// No `default` keywords: a framework that filled them in would make each update reset those fields.
const PROPERTIES: Record<ToolField, Property> = {
  task_id: { type: "integer", description: "The task to act on." },
  task_ids: { type: "string", description: 'To pause, resume or cancel several tasks: "3, 7".' },
  which_run: { type: "string", description: "To move or skip: the run's date or time. Default: the next." },
  execution_id: { type: "string", description: "For get_execution_result. Omit it for the task's latest run." },
  workflow_id: { type: "string", description: "Receives the task. Required by create_task; filters lists." },
  run_at: {
    type: "string",
    description:
      'A delay ("30m", "3 working days"), a time of day ("08:00", "tomorrow 08:00") or a local date and time ("YYYY-MM-DD HH:MM", with no Z or ' +
      "offset). With frequency, rrule or every: the time of day, or the first run. In update_task, a time of day " +
      "keeps the task's days.",
  },
  frequency: {
    type: "string",
    enum: FREQUENCIES,
    description: "Repeats run_at: its time of day, and its weekday or day. Without any rule, a task runs once.",
  },
  custom_cron: {
    type: "string",
    description:
      'In place of run_at: minute hour day month weekday. "0 8 * * MON-FRI" is weekdays at 08:00; the weekday ' +
      "MON#1 is a month's first Monday, and the day L its last day.",
  },
  rrule: {
    type: "string",
    description: 'RFC 5545, for what cron cannot say. Every other Friday: "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR".',
  },
  every: { type: "string", description: 'A fixed interval, such as "90m". For days or weeks, use rrule.' },
  end_at: { type: "string", description: 'When repeating ends: a date, or a delay ("7d"). "none" removes it.' },
  max_runs: { type: "integer", description: "Stop after this many runs. 0 is no limit." },
  calendar_id: {
    type: "string",
    description: 'Leaves out the holidays and days off of this calendar. "none" removes it.',
  },
  timezone: { type: "string", description: "The IANA zone of the times given, such as Europe/Berlin." },
  task_text: {
    type: "string",
    description: "The whole message or instruction to deliver. It must make sense without this conversation.",
  },
  params: {
    type: "object",
    // The AI SDK closes an object whose additionalProperties is absent or `true`.
    additionalProperties: {},
    description: "Structured input for the workflow. An update replaces all of it.",
  },
  label: {
    type: "string",
    description: `A name for lists, best ${ADVISED_LABEL_CHARACTERS} characters or fewer. Never the content. Default: from task_text.`,
  },
  priority: { type: "integer", description: "Higher starts first. A new task has 0." },
  max_retries: { type: "integer", description: "0 to 100. Default: for up to a day." },
  target_node_id: { type: "string", description: "The workflow's node to start at, if you were given one." },
  limit: {
    type: "integer",
    description: `For lists: ${LIMITS.defaultPageSize} if omitted, at most ${LIMITS.pageSize}.`,
  },
  offset: { type: "integer", description: "For list_tasks: how many to skip." },
  status: { type: "string", enum: SCHEDULE_STATUSES, description: "Filters list_tasks. A waiting task is pending." },
};

const ACTION_PROPERTY: Property = {
  type: "string",
  enum: ACTIONS,
  description:
    "agenda lists the runs from run_at (now) to end_at (7 days on, or a weekday). update_task changes the given " +
    "fields for good. move_run moves one run to run_at; a delay counts from that run. snooze_task runs a task once " +
    "at run_at, in place of all runs until then, even if it has finished. skip_next drops its next run, or that of " +
    "the date in run_at; undo_skip brings that back, or all. pause_task stops it until resume_task, cancel_task for " +
    "good; delete_task also erases its history.",
};

export function describeTool({ pins }: ToolSetup): string {
  return (
    "Schedule reminders and other tasks to run later, once or repeatedly, and manage them. " +
    `Give times as the clock shows them in ${pins.timezone ?? "the time zone that each answer states"}. ` +
    "Do not guess today's date: every answer states the current time, and list_tasks is a safe way to learn it. " +
    "A delay or a time of day needs no date. Leave out the fields you do not need."
  );
}

export function offeredFields({ mode, pins }: ToolSetup): ToolField[] {
  return (Object.keys(PROPERTIES) as ToolField[]).filter((field) =>
    field === "timezone" ? mode === "manual" : field !== "workflow_id" || !pins.workflow_id,
  );
}

export function toolJsonSchema(setup: ToolSetup): Record<string, unknown> {
  const fields = offeredFields(setup);
  const properties = fields.map((field) => [field, setup.strict ? nullable(PROPERTIES[field]) : PROPERTIES[field]]);
  // A copy, because frameworks edit the schemas they are given.
  return structuredClone({
    type: "object",
    properties: { action: ACTION_PROPERTY, ...Object.fromEntries(properties) },
    required: setup.strict ? ["action", ...fields] : ["action"],
    additionalProperties: false,
  });
}

/** Strict function calling has neither optional fields nor open objects: null stands for one, text for the other. */
function nullable({ type, description, enum: words }: Property): object {
  if (type === "object") return { type: ["string", "null"], description: `${description} A JSON object, as text.` };
  return { type: [type, "null"], description, ...(words && { enum: [...words, null] }) };
}

/** A Standard Schema (standardschema.dev), the form that the AI SDK, Mastra and the MCP server all take. */
export interface StandardSchema<Value> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { input: Value; output: Value };
    validate(value: unknown): { value: Value };
    readonly jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
  };
}

/** It lets everything through: the tool checks its own input, so that each refusal states the time and a remedy. */
export function toolStandardSchema<Value>(setup: ToolSetup): StandardSchema<Value> {
  const convert = (): Record<string, unknown> => toolJsonSchema(setup);
  return {
    "~standard": {
      version: 1,
      vendor: "tickless",
      validate: (value) => ({ value: value as Value }),
      jsonSchema: { input: convert, output: convert },
    },
  };
}
