import * as z from "zod";
import { createExecute, readPins } from "../agent/index.js";
import {
  describeTool,
  type StandardSchema,
  TOOL_NAME,
  type ToolSetup,
  toolJsonSchema,
  toolStandardSchema,
} from "../contract/agent-tool.js";
import type { ToolAnswer } from "../contract/agent-tool-answers.js";
import { pinFields, type ToolInput } from "../contract/agent-tool-input.js";
import { TicklessError } from "../contract/errors.js";
import { fields, oneOf } from "../contract/fields.js";
import { parseInput } from "../contract/parse.js";
import { restBackend } from "./agent-backend.js";
import { type ClientOptions, createClient } from "./client.js";
import { currentTime } from "./test-host.js";

export { ScheduleToolError } from "../contract/agent-tool-answers.js";
export type { ToolAnswer as ScheduleToolAnswer, ToolInput as ScheduleToolInput };

/** A scope or workflow that is named must have a value, so that a missing user id cannot open everyone's tasks. */
export interface ScheduleToolOptions
  extends Pick<ClientOptions, "url" | "apiKey" | "headers" | "fetch" | "timeoutMs" | "retries" | "allowPreview"> {
  /** `llm`, the default, keeps the zone from the caller. `manual` offers the field `timezone`. */
  mode?: "llm" | "manual";
  /** Offers the variant of the schema that strict function calling accepts. */
  strict?: boolean;
  /** The user's IANA zone. Default: the deployment's, else UTC. */
  timezone?: string | null;
  workflow_id?: string;
  tenant_id?: string | number;
  workspace_id?: string | number;
  user_id?: string | number;
  /** Goes to the consumer with every task made through this tool. The model never sees it. */
  metadata?: Record<string, unknown>;
}

export interface ScheduleTool {
  /** `schedule`, as is `name`. Frameworks differ in which they read. */
  id: string;
  name: string;
  description: string;
  /** Plain JSON Schema, for a provider's own API. */
  jsonSchema: Record<string, unknown>;
  /** The same as a Standard Schema, for the AI SDK and Mastra. */
  inputSchema: StandardSchema<ToolInput>;
  strict: boolean;
  /** Rejects with a ScheduleToolError, whose message is meant for the model. */
  execute(input: ToolInput): Promise<ToolAnswer>;
}

const Options = fields({
  ...pinFields,
  mode: oneOf(["llm", "manual"]).default("llm"),
  strict: z.boolean().default(false),
});

/** The `schedule` tool, over REST. It makes no request until it is used, so make one for each user or chat. */
export function createScheduleTool(options: ScheduleToolOptions): ScheduleTool {
  const { url, apiKey, headers, fetch, timeoutMs, retries, allowPreview, ...rest } = options;
  const setup = readSetup(rest);
  const backend = restBackend(createClient({ url, apiKey, headers, fetch, timeoutMs, retries, allowPreview }));
  return {
    id: TOOL_NAME,
    name: TOOL_NAME,
    description: describeTool(setup),
    jsonSchema: toolJsonSchema(setup),
    inputSchema: toolStandardSchema(setup),
    strict: setup.strict,
    execute: createExecute(setup, backend, currentTime),
  };
}

function readSetup(options: object): ToolSetup {
  try {
    const { mode, strict, ...pins } = parseInput(Options, options);
    return { mode, strict, pins: readPins(pins) };
  } catch (error) {
    throw error instanceof TicklessError ? new TypeError(error.message) : error;
  }
}
