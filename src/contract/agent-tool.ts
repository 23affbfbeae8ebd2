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
  get_task: ["task_id"],
  get_execution_result: ["task_id", "execution_id"],
  create_task: SETTINGS,
  update_task: ["task_id", ...SETTINGS],
  pause_task: ["task_id"],
  resume_task: ["task_id"],
  cancel_task: ["task_id"],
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
  task_id: { type: "integer", description: "The task to act on, as list_tasks or create_task gave it." },
  execution_id: { type: "string", description: "For get_execution_result: which run. Omit it for the task's latest." },
  workflow_id: {
    type: "string",
    description: "The workflow that receives the task. Required by create_task; a filter for list_tasks.",
  },
  run_at: {
    type: "string",
    description:
      'When to run: a delay from now ("30m", "1h30m", "2d"), a time of day ("08:00", its next coming), a local ' +
      'date and time ("YYYY-MM-DD HH:MM", with no Z or offset), or a cron expression, which repeats.',
  },
  frequency: {
    type: "string",
    enum: FREQUENCIES,
    description:
      "How often. The time of day comes from run_at, and so do the weekday of weekly and the day of monthly. " +
      "For a rule such as weekdays only, use custom with custom_cron. A new task without it runs once.",
  },
  custom_cron: {
    type: "string",
    description:
      'In place of run_at: minute, hour, day, month and weekday in local time. "0 8 * * MON-FRI" is weekdays at 08:00.',
  },
  timezone: { type: "string", description: "The IANA zone of run_at and custom_cron, such as Europe/Berlin." },
  task_text: {
    type: "string",
    description:
      "The content: the whole message or instruction to deliver when the task runs. " +
      "It must make sense without this conversation.",
  },
  params: {
    type: "object",
    // The AI SDK closes an object whose additionalProperties is absent or `true`.
    additionalProperties: {},
    description: "More content: structured input for the workflow. An update replaces all of it.",
  },
  label: {
    type: "string",
    description:
      `A descriptive name for lists, best ${ADVISED_LABEL_CHARACTERS} characters or fewer, such as "Water plants". ` +
      "Never the content, which belongs in task_text or params. Derived from task_text if omitted.",
  },
  priority: { type: "integer", description: "Of tasks due together, higher starts first. A new task has 0." },
  max_retries: { type: "integer", description: "How often a failed run is retried, 0 to 100. A new task has 3." },
  target_node_id: { type: "string", description: "The workflow's node at which to start, if you were given one." },
  limit: {
    type: "integer",
    description: `For list_tasks: how many, ${LIMITS.defaultPageSize} if omitted and at most ${LIMITS.pageSize}.`,
  },
  offset: { type: "integer", description: "For list_tasks: how many to skip, newest first." },
  status: {
    type: "string",
    enum: SCHEDULE_STATUSES,
    description: "For list_tasks: only tasks with this status. One that waits for its next run is pending.",
  },
};

const ACTION_PROPERTY: Property = {
  type: "string",
  enum: ACTIONS,
  description:
    "update_task changes only the fields you give. pause_task stops a task until resume_task. cancel_task stops it " +
    "for good and keeps its history; delete_task erases the history too. get_execution_result reads what a run returned.",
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
