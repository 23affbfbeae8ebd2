import { expect, test, vi } from "vitest";
import { scenario } from "../support/scenario.js";
import { accessTo, BERLIN, callerOf, connectMcp, NOW } from "./support.js";

const loaded = vi.hoisted(() => []);
vi.mock("@modelcontextprotocol/server", (original) => {
  loaded.push("mcp");
  return original();
});

const LIST = { jsonrpc: "2.0", id: 1, method: "tools/list" };
const post = (world, query = "", { body = LIST, headers = {}, ...options } = {}) =>
  world.api("POST", `/mcp${query}`, body, {
    headers: { accept: "application/json, text/event-stream", ...headers },
    ...options,
  });

// This must be the first test of the file, since a module loads once.
test("the MCP package loads only when /mcp is called with a valid key", async () => {
  const { world, create, until, job } = await scenario();
  await create({ run_at: "5s" });
  await until(10_000);
  await world.api("GET", "/openapi.json");
  await post(world, "", { key: "wrong" });
  expect([job.requests.length, loaded]).toEqual([1, []]);
  await post(world);
  expect(loaded).toEqual(["mcp"]);
});

test("/mcp wants a key, its own origin, POST and a bounded body", async () => {
  const { world } = await scenario();
  const statusOf = async (options) => (await post(world, "", options)).status;
  const anonymous = await post(world, "?junk=1", { key: null, raw: "{" });
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  expect(await statusOf({ key: null, headers: { cookie: `tickless=${world.env.TICKLESS_API_KEY}` } })).toBe(401);
  expect(await statusOf({ headers: { origin: "https://other.example.com" } })).toBe(403);
  expect(await statusOf({ headers: { origin: "null" } })).toBe(403);
  expect(await statusOf({ headers: { origin: world.env.TICKLESS_URL } })).toBe(200);
  expect(await statusOf({ raw: "{" })).toBe(400);
  expect(await statusOf({ body: { ...LIST, params: { padding: "x".repeat(2 * 1024 * 1024) } } })).toBe(413);
  const get = await world.api("GET", "/mcp");
  expect([get.status, get.headers.get("allow")]).toEqual([405, "POST"]);
});

test("a pin that is misspelt, blank, repeated or wrong is refused", async () => {
  const { world } = await scenario();
  const cases = {
    "userId=alice": /Did you mean "user_id"/,
    "userId=": /unknown field/,
    "user_id%3Dalice": /unknown field/,
    "__proto__=alice": /unknown field/,
    "user_id=": /^user_id: is empty/,
    "workflow_id=": /^workflow_id: /,
    "user_id=alice&user_id=bob": /is given twice/,
    "mode=manual": /^mode: unknown field/,
    "timezone=Mars/Base": /^timezone: /,
    "metadata=chat7": /^metadata: is not JSON/,
  };
  for (const [query, detail] of Object.entries(cases)) {
    const { status, body } = await post(world, `?${query}`);
    expect([status, body.detail], query).toEqual([400, expect.stringMatching(detail)]);
  }
});

test.each([
  ["2025-11-25", {}],
  ["2026-07-28", { versionNegotiation: { mode: "auto" } }],
])("a client of protocol %s finds one tool and calls it", async (version, options) => {
  const { world } = await scenario();
  const client = await connectMcp(accessTo(world), { ...BERLIN, strict: true }, options);
  expect(client.getNegotiatedProtocolVersion()).toBe(version);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["schedule"]);
  expect(tools[0].inputSchema.required).toContain("run_at");
  expect(Object.keys(tools[0].inputSchema.properties)).not.toContain("workflow_id");
  expect(await callerOf(client)({ action: "list_tasks" })).toMatchObject({ now: NOW, total: 0 });
});

test("a subscription is refused, since nothing may outlive its request", async () => {
  const { world } = await scenario();
  const client = await connectMcp(accessTo(world), {}, { versionNegotiation: { mode: "auto" } });
  await expect(client.listen({ toolsListChanged: true })).rejects.toThrow(/limit/i);
});
