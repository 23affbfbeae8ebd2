import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { createExecute, readPins } from "../agent/index.js";
import { describeTool, TOOL_NAME, type ToolSetup, toolStandardSchema } from "../contract/agent-tool.js";
import type { ScheduleToolError } from "../contract/agent-tool-answers.js";
import { pinFields } from "../contract/agent-tool-input.js";
import { quote, TicklessError } from "../contract/errors.js";
import { fields, flagInQuery } from "../contract/fields.js";
import { parseInput } from "../contract/parse.js";
import type { Call } from "../operations/caller.js";
import { operationsBackend } from "./mcp-backend.js";
import { toRefusal } from "./problem.js";

/** Room for a task's 256 KiB of content, even if the client escapes every character. */
const MAX_BODY_BYTES = 2 * 1024 * 1024;
/** The version of the tool's definition, not of the package. */
const SERVER = { name: "tickless", version: "1.1.0" };

const McpQuery = fields({ ...pinFields, strict: flagInQuery.optional() });

/** A server for this one request, since the caller and the pins are part of it. */
export async function serveMcp(call: Call, request: Request): Promise<Response> {
  const setup = readSetup(request);
  const options = { maxRequestBodySize: MAX_BODY_BYTES, maxSubscriptions: 0, keepAliveMs: 0 };
  const response = await createMcpHandler(() => buildServer(call, setup), options).fetch(request);
  // Older clients get their answer as a stream. Reading it here keeps the work inside this invocation.
  const answer = new Response(response.body && (await response.arrayBuffer()), response);
  answer.headers.set("cache-control", "no-store");
  return answer;
}

/** Stricter than REST's reading, which skips blanks: `?user_id%3D7` or `?userId=` must not pass as no pin. */
function readSetup(request: Request): ToolSetup {
  const given = new Map<string, string>();
  for (const [name, value] of new URL(request.url).searchParams) {
    if (given.has(name)) throw new TicklessError("invalid_input", "is given twice. Give it once.", quote(name));
    given.set(name, value);
  }
  const { strict = false, ...pins } = parseInput(McpQuery, Object.fromEntries(given));
  return { mode: "llm", strict, pins: readPins(pins) };
}

function buildServer(call: Call, setup: ToolSetup): McpServer {
  const execute = createExecute(setup, operationsBackend(call), () => call.clock.now());
  const server = new McpServer(SERVER, { capabilities: { tools: { listChanged: false } } });
  const definition = { description: describeTool(setup), inputSchema: toolStandardSchema<unknown>(setup) };
  server.registerTool(TOOL_NAME, definition, async (input): Promise<CallToolResult> => {
    try {
      const answer = await execute(input);
      return { content: [{ type: "text", text: JSON.stringify(answer) }], structuredContent: { ...answer } };
    } catch (error) {
      const { message, cause } = error as ScheduleToolError;
      // This logs the faults that are ours, as REST does.
      toRefusal(cause, call.log);
      return { content: [{ type: "text", text: message }], isError: true };
    }
  });
  return server;
}
