import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { scenario } from "../support/scenario.js";

export const BERLIN = { timezone: "Europe/Berlin", workflow_id: "job" };
/** The start of every world, in Berlin. */
export const NOW = "Mon 2027-03-01 01:00:00 (Europe/Berlin)";

export async function connectMcp({ url, apiKey, fetch = undefined }, pins = {}, clientOptions = {}) {
  const address = new URL(`${url}/mcp`);
  for (const [name, value] of Object.entries(pins)) {
    address.searchParams.set(name, typeof value === "object" ? JSON.stringify(value) : String(value));
  }
  const client = new Client({ name: "test", version: "1.0.0" }, clientOptions);
  const requestInit = { headers: { authorization: `Bearer ${apiKey}` } };
  await client.connect(new StreamableHTTPClientTransport(address, { fetch, requestInit }));
  onTestFinished(() => client.close());
  return client;
}

/** Calls the tool as `execute` does: an answer, or a rejection with the error's text. */
export const callerOf = (client) => async (input) => {
  const { isError, content } = await client.callTool({ name: "schedule", arguments: input });
  if (isError) throw new Error(content[0].text);
  return JSON.parse(content[0].text);
};

export const accessTo = (world) => ({
  url: world.env.TICKLESS_URL,
  apiKey: world.env.TICKLESS_API_KEY,
  fetch: world.fetch,
});

export const DOORS = ["tickless/agent", "/mcp"];

/** A scenario whose `tool(pins, key)` goes through the given door. */
export async function toolScenario(door, options = {}) {
  const setting = await scenario(options);
  async function tool(pins: object = BERLIN, apiKey = setting.world.env.TICKLESS_API_KEY) {
    const access = { ...accessTo(setting.world), apiKey };
    if (door === "/mcp") return callerOf(await connectMcp(access, pins));
    return createScheduleTool({ ...access, retries: 0, ...pins }).execute;
  }
  async function makeKey(fields) {
    const body = { name: "agent", permissions: ["schedules:read", "schedules:write"], ...fields };
    return (await setting.ok("POST", "/keys", body)).key;
  }
  return { ...setting, tool, makeKey };
}

export const errorOf = (promise) =>
  promise.then(
    (answer) => Promise.reject(new Error(`Expected a refusal, got ${JSON.stringify(answer)}`)),
    (error) => error.message,
  );
