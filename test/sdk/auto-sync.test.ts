import { Hono } from "hono";
import { afterEach, describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { APP_URL, delivery, fakeTimers, muteErrors, problem, recorder, SECRET } from "./support.js";

const BASE = { TICKLESS_URL: "https://t.example.com", TICKLESS_API_KEY: "k", TICKLESS_WEBHOOK_SECRET: SECRET };
const OWN = { ...BASE, TICKLESS_APP_URL: "https://app.example.com" };
const VERCEL = { ...BASE, VERCEL_ENV: "production", VERCEL_PROJECT_PRODUCTION_URL: "app.example.com" };
const NETLIFY = { ...BASE, SITE_ID: "1", URL: "https://app.example.com" };
const ELSEWHERE = "https://abc123-app.example.dev/api/tickless";
const BUILT = "2026-01-02T03:04:05.000Z";

function setUp(options?, respond?) {
  const { calls, fetch } = recorder(respond);
  const workflows = [defineWorkflow({ id: "w", schedule: { cron: "0 9 * * *" }, run: () => "ran" })];
  const handler = serve({ workflows, fetch, ...options });
  const visit = async (env, url = APP_URL, headers?) => (await handler(new Request(url, { headers }), env)).json();
  async function deliver(env, url = APP_URL) {
    const held = [];
    const response = await handler(delivery({ workflow_id: "w" }, { url }), env, {
      waitUntil: (work) => held.push(work),
    });
    await Promise.all(held);
    return response.json();
  }
  return { calls, handler, visit, deliver };
}

const stubEnv = (env) => Object.entries(env).map(([name, value]) => vi.stubEnv(name, value));
afterEach(() => vi.unstubAllEnvs());

describe("production", () => {
  it.each([
    ["a configured address", OWN],
    ["Vercel", VERCEL],
    ["Netlify", { ...NETLIFY, deploy: { context: "production" } }],
    ["Render", { ...BASE, RENDER_EXTERNAL_URL: "https://app.example.com" }],
  ])("syncs once when it first serves: %s", async (_, env) => {
    const { calls, visit, deliver } = setUp();
    await Promise.all([visit(env), visit(env)]);
    await deliver(env);
    expect((await visit(env)).sync).toBe("synced");
    expect(calls).toMatchObject([
      { url: "https://t.example.com/apps/app.example.com", json: { url: APP_URL, secret: SECRET } },
    ]);
  });

  it("takes the address from its settings, never from the request", async () => {
    const { calls, deliver } = setUp({ path: "hooks/cron" });
    await deliver(OWN, ELSEWHERE);
    expect(calls).toMatchObject([
      {
        url: "https://t.example.com/apps/app.example.com%3Ahooks%3Acron",
        json: { url: "https://app.example.com/hooks/cron" },
      },
    ]);
    const errors = muteErrors();
    const unset = setUp();
    expect((await unset.visit(BASE)).sync).toBe("failed");
    expect([unset.calls, errors.mock.calls]).toEqual([[], [[expect.stringContaining("TICKLESS_APP_URL")]]]);
  });

  it.each([
    [{ CF_VERSION_METADATA: { timestamp: BUILT } }, {}],
    [{ TICKLESS_DEPLOYED_AT: String(Date.parse(BUILT) / 1000) }, {}],
    [{}, { deployedAt: new Date(BUILT) }],
  ])("dates the sync by the build: %#", async (env, options) => {
    const { calls, visit } = setUp(options);
    await visit({ ...OWN, ...env });
    expect(calls[0].json.deployed_at).toBe(BUILT);
  });

  it("delivers though the sync fails, and tries again later under the same date", async () => {
    fakeTimers();
    const errors = muteErrors();
    const answers = [problem(503, "database_unavailable", "inner detail"), Response.json({})];
    const { calls, deliver, visit } = setUp({}, () => answers.shift());
    expect(await deliver(OWN)).toBe("ran");
    expect(await visit(OWN)).toEqual({ sync: "failed", detail: expect.not.stringContaining("inner") });
    expect([calls.length, errors.mock.calls.length]).toEqual([1, 1]);
    vi.advanceTimersByTime(20_000);
    expect((await visit(OWN)).sync).toBe("synced");
    expect(calls[1].json.deployed_at).toBe(calls[0].json.deployed_at);
  });

  it("says so once, and asks no more, once a later build has synced", async () => {
    const warnings = vi.spyOn(console, "warn").mockImplementationOnce(() => {});
    fakeTimers();
    const errors = muteErrors();
    const { calls, deliver, visit } = setUp({}, () => problem(409, "stale_deployment"));
    expect(await deliver(OWN)).toBe("ran");
    vi.advanceTimersByTime(3_600_000);
    expect((await visit(OWN)).sync).toBe("outdated");
    expect([calls.length, errors.mock.calls.length]).toEqual([1, 0]);
    expect(warnings.mock.calls).toEqual([[expect.stringContaining("tickless sync --force")]]);
  });

  it("syncs a new secret though it must refuse the delivery", async () => {
    const { calls, handler } = setUp({ secret: `whsec_${"b".repeat(44)}` });
    const response = await handler(delivery({ workflow_id: "w" }), { ...VERCEL, VERCEL_REGION: "fra1" });
    expect([response.status, calls.length]).toEqual([401, 1]);
  });

  it("syncs on a request to any path through the middleware", async () => {
    const { calls, handler } = setUp();
    const app = new Hono().use(handler.middleware).get("/", (c) => c.text("Home"));
    expect(await (await app.request("https://app.example.com/", {}, OWN)).text()).toBe("Home");
    await vi.waitFor(() => expect(calls).toHaveLength(1), 30_000);
    expect(await (await app.request(delivery({ workflow_id: "w" }), undefined, OWN)).json()).toBe("ran");
  });
});

describe("what is not production", () => {
  it.each([
    ["a Vercel preview", { ...VERCEL, VERCEL_ENV: "preview" }],
    ["a Netlify preview", { ...NETLIFY, deploy: { context: "deploy-preview" } }],
    ["a Render preview", { ...OWN, IS_PULL_REQUEST: "true" }],
    ["a development server", { ...OWN, NODE_ENV: "development" }],
  ])("never syncs, even for a signed request to production's host: %s", async (_, env) => {
    const { calls, visit, deliver } = setUp();
    expect([(await visit(env)).sync, await deliver(env), calls]).toEqual(["skipped", "ran", []]);
  });

  it("a Worker's preview address, with all of production's variables, does not sync", async () => {
    const { calls, visit } = setUp();
    expect((await visit(OWN, ELSEWHERE, { "x-forwarded-host": "app.example.com" })).sync).toBe("skipped");
    expect(calls).toEqual([]);
  });

  it("a development server syncs with a local Tickless", async () => {
    const env = { ...OWN, NODE_ENV: "development", TICKLESS_URL: "http://127.0.0.1:8787" };
    const { calls, visit } = setUp({ deployedAt: BUILT });
    expect((await visit(env, "http://localhost:3000/")).sync).toBe("synced");
    // Its build's time is that of its start, which any `tickless sync` since has passed.
    expect(calls[0].url).toBe("http://127.0.0.1:8787/apps/app.example.com");
    expect(calls[0].json.deployed_at).toBeUndefined();
  });

  it("a preview's deploy script skips the sync, but may ask what it would do", async () => {
    stubEnv({ ...NETLIFY, CONTEXT: "branch-deploy" });
    const { calls, handler } = setUp({ app: "shop" });
    expect(await handler.sync({ force: true })).toMatchObject({
      deleted: [],
      skipped: expect.stringContaining("not production"),
    });
    await handler.GET.sync({ dryRun: true, url: "https://other.example.com/hook" });
    await setUp({ production: true }, (call) => calls.push(call) && Response.json({})).handler.sync();
    expect(calls).toMatchObject([
      { url: "https://t.example.com/apps/shop?dry_run=true", json: { url: "https://other.example.com/hook" } },
      { json: { url: APP_URL } },
    ]);
  });
});

it("a sync refuses declared params that every run would refuse", async () => {
  stubEnv(OWN);
  const workflow = defineWorkflow({ id: "w", input: z.object({ n: z.number() }), schedule: { every: "1h" }, run() {} });
  const { calls, handler } = setUp({ workflows: [workflow] });
  await expect(handler.sync()).rejects.toThrow(/^Workflow "w": schedule\.params\.n: /);
  expect(calls).toEqual([]);
});
