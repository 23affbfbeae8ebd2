import * as z from "zod";
import { ACTIONS, type Action, type ToolField } from "./agent-tool.js";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { policyFields, timingFields } from "./schedules.js";
import { SCHEDULE_STATUSES } from "./vocabulary.js";

function orNumber<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess((value) => (Number.isSafeInteger(value) ? String(value) : value), schema);
}

function orDigits<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  const isDigits = (value: unknown): boolean => typeof value === "string" && /^\s*[+-]?\d+(\.0+)?\s*$/.test(value);
  return z.preprocess((value) => (isDigits(value) ? Number(value) : value), schema);
}

/** Whoever parsed such a number has already changed its last digits. From 1e21 on, nobody means every digit. */
const isRounded = (value: unknown): boolean =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value as number) < 1e21;

const objectOrItsJson = z.preprocess((value, context) => {
  try {
    return JSON.parse(typeof value === "string" ? value : JSON.stringify(value), (_key, member) => {
      if (isRounded(member)) context.addIssue("holds a number too long for JSON to keep. Send it as a string.");
      return member;
    });
  } catch {
    context.addIssue('is not JSON. Send an object, such as {"name": "value"}.');
    return value;
  }
}, f.jsonObject.nullable());

const taskIdError = "must be a task's number, such as 12. Find it with list_tasks.";

const taskId = orDigits(z.int({ error: taskIdError }).min(0, taskIdError));

/** The tasks are changed one after another, and the answer lists each. */
const MOST_TASKS = 50;

/** The definition asks for text, which strict function calling and every model can give. Some send an array anyway. */
const taskIds = z.preprocess(
  (value) =>
    Array.isArray(value)
      ? value
      : String(value)
          .split(/[\s,;[\]]+/)
          .filter(Boolean),
  z.array(taskId).max(MOST_TASKS, `has over ${MOST_TASKS} tasks. Send the rest in further calls.`),
);

export const ToolAction = z.object({ action: f.oneOf(ACTIONS) });

export const ToolFields = z
  .object({
    task_id: taskId,
    task_ids: taskIds,
    which_run: orNumber(timingFields.run_at),
    execution_id: orNumber(f.name),
    workflow_id: orNumber(f.identifier),
    run_at: orNumber(timingFields.run_at),
    frequency: timingFields.frequency,
    custom_cron: timingFields.custom_cron,
    rrule: timingFields.rrule,
    every: timingFields.every,
    end_at: timingFields.end_at,
    max_runs: orDigits(f.integer(0, 1_000_000_000)),
    calendar_id: orNumber(f.identifier),
    timezone: timingFields.timezone,
    task_text: orNumber(z.string()),
    params: objectOrItsJson.transform((value) => value ?? undefined),
    label: orNumber(f.text(LIMITS.nameCharacters).trim()),
    priority: orDigits(policyFields.priority),
    max_retries: orDigits(policyFields.max_retries),
    target_node_id: orNumber(z.string().trim()),
    limit: f.pageFields.limit,
    offset: f.pageFields.offset,
    status: f.oneOf(SCHEDULE_STATUSES),
  } satisfies Record<ToolField, z.ZodType>)
  .partial();

/** A call's fields once the blanks are gone. */
export type ToolFields = { [Field in ToolField]?: NonNullable<z.infer<typeof ToolFields>[Field]> };

/** What `execute` takes. Null, "null" and the empty string mean "not given". */
export type ToolInput = { action: Action } & { [Field in ToolField]?: ToolFields[Field] | string | null };

/** A bound that is named must have a value: `user_id: undefined` would otherwise open every user's tasks. */
export const pinFields = {
  timezone: f.text(200).nullish(),
  workflow_id: f.identifier.exactOptional(),
  tenant_id: f.scopeId.exactOptional(),
  workspace_id: f.scopeId.exactOptional(),
  user_id: f.scopeId.exactOptional(),
  metadata: objectOrItsJson.optional(),
};
