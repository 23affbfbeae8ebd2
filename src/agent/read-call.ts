import { resolveZone } from "../calendar/index.js";
import { ACTION_FIELDS, type Action, offeredFields } from "../contract/agent-tool.js";
import { ToolAction, ToolFields } from "../contract/agent-tool-input.js";
import { quote, TicklessError } from "../contract/errors.js";
import { parseInput } from "../contract/parse.js";
import type { Context } from "./context.js";
import { withoutAbsent } from "./pins.js";

export interface ToolCall {
  action: Action;
  fields: ToolFields;
  /** Fields of other actions. Models often fill a flat schema, so these are reported and not refused. */
  unused: string[];
}

const HOST_FIELDS = ["workflow_id", "tenant_id", "workspace_id", "user_id", "metadata", "url"];

export function readCall(input: unknown, context: Context): ToolCall {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new TicklessError("invalid_input", 'The input must be an object, such as {"action": "list_tasks"}.');
  }
  const offered: string[] = offeredFields(context);
  const fixed = new Map(Object.entries({ timezone: context.zone, workflow_id: context.pins.workflow_id }));
  const given = Object.entries(input).filter(([name, value]) => {
    const repeatsTheHost = !offered.includes(name) && value === fixed.get(name);
    return name !== "action" && !isBlank(value) && !repeatsTheHost;
  });
  const [stranger] = given.find(([name]) => !offered.includes(name)) ?? [];
  if (stranger !== undefined) throw notOffered(stranger, offered, context);

  const { action } = parseInput(ToolAction, { action: Reflect.get(input, "action") ?? "" });
  const isUsed = (name: string): boolean => ACTION_FIELDS[action].some((field) => field === name);
  const fields = withoutAbsent(parseInput(ToolFields, Object.fromEntries(given.filter(([name]) => isUsed(name)))));
  if (fields.timezone) fields.timezone = resolveZone(fields.timezone, "timezone");
  return { action, fields, unused: given.map(([name]) => name).filter((name) => !isUsed(name)) };
}

/** Models also write a null as text. */
function isBlank(value: unknown): boolean {
  return typeof value === "string"
    ? ["", "null", "undefined"].includes(value.trim())
    : value === null || value === undefined;
}

function notOffered(name: string, offered: string[], { zone }: Context): TicklessError {
  if (name === "timezone") {
    return new TicklessError("unknown_field", `cannot be set. Leave it out, and give the local time in ${zone}.`, name);
  }
  if (HOST_FIELDS.includes(name))
    return new TicklessError("unknown_field", "is the host's to set. Leave it out.", name);
  return new TicklessError("unknown_field", `${quote(name)} is not a field. Use action, ${offered.join(", ")}.`);
}
