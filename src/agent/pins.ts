/** A pin only ever adds a condition to what the key may do, so it cannot widen it. */

import { resolveZone } from "../calendar/index.js";
import type { Pins } from "../contract/agent-tool.js";
import { quote, TicklessError } from "../contract/errors.js";
import type { Execution } from "../contract/executions.js";
import type { Schedule, ScopeQuery } from "../contract/schedules.js";
import { SCOPE_FIELDS } from "../contract/vocabulary.js";
import { pick } from "../core/json.js";
import { isAlarm } from "../core/mastra-alarms.js";
import type { Context } from "./context.js";

const BOUNDS = ["workflow_id", ...SCOPE_FIELDS] as const;

/** Takes what `pinFields` has parsed. */
export function readPins(given: { [Pin in keyof Pins]?: Pins[Pin] | null }): Pins {
  const timezone = given.timezone?.trim() ? resolveZone(given.timezone, "timezone") : undefined;
  return withoutAbsent({ ...pick(given, [...BOUNDS, "metadata"]), timezone });
}

export function withoutAbsent<T extends object>(value: T): WithoutNull<T> {
  const present = Object.entries(value).filter(([, member]) => member !== null && member !== undefined);
  return Object.fromEntries(present) as WithoutNull<T>;
}

type WithoutNull<T> = { [Field in keyof T]: Exclude<T[Field], null> | (null extends T[Field] ? undefined : never) };

export function pinnedScope({ pins }: Context): ScopeQuery {
  return withoutAbsent(pick(pins, SCOPE_FIELDS));
}

/** The alarms of a Mastra app are no one's tasks. They have no scope, so a pinned scope already leaves them out. */
export function taskFilter(context: Context): ScopeQuery & { alarms?: boolean } {
  const scope = pinnedScope(context);
  return Object.keys(scope).length > 0 ? scope : { alarms: false };
}

export function loadTask(id: number, context: Context): Promise<Schedule> {
  return orMissing(noTask(id), async () => {
    const task = await context.backend.getSchedule(id, pinnedScope(context));
    return isWithinPins(task, context) && !isAlarm(task) ? task : undefined;
  });
}

/** REST narrows a change by scope, but not by workflow: that takes a read first. */
export async function changeTask<Answer>(
  id: number,
  context: Context,
  change: (id: number, scope: ScopeQuery) => Promise<Answer>,
): Promise<Answer> {
  if (context.pins.workflow_id) await loadTask(id, context);
  return (await orMissing(noTask(id), async () => ({ answer: await change(id, pinnedScope(context)) }))).answer;
}

export function loadExecution(id: string, taskId: number | undefined, context: Context): Promise<Execution> {
  const place = taskId === undefined ? "" : ` of task ${taskId}`;
  const reason = `there is no execution ${quote(id)}${place}. Give only a task_id to read that task's latest.`;
  return orMissing(new TicklessError("not_found", reason, "execution_id"), async () => {
    // In a URL, dots alone would name another route.
    if (/^\.+$/.test(id)) return undefined;
    const execution = await context.backend.getExecution(id);
    const isOfTask = taskId === undefined || execution.schedule_id === taskId;
    return isOfTask && isWithinPins(execution, context) ? execution : undefined;
  });
}

function isWithinPins(owned: Schedule | Execution, { pins }: Context): boolean {
  return BOUNDS.every((field) => pins[field] === undefined || pins[field] === owned[field]);
}

function noTask(id: number): TicklessError {
  return new TicklessError("not_found", `there is no task ${id}. Find the right task_id with list_tasks.`, "task_id");
}

/** The same refusal whether the thing is missing, or lies outside the key's scope or outside the pins. */
async function orMissing<Found>(missing: TicklessError, find: () => Promise<Found | undefined>): Promise<Found> {
  const found = await find().catch((error: unknown) => {
    if (error instanceof TicklessError && error.code === "not_found") return undefined;
    throw error;
  });
  if (found === undefined) throw missing;
  return found;
}
