import dns from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import { Hono } from "hono";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createTickless } from "../../src/index.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { call, createConsumer, until } from "../e2e/support.js";
import { SECRETS, startServices } from "./services.js";

beforeAll(() => {
  const lookup = vi.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  syncBuiltinESMExports();
  return () => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  };
});

const BYPASS = "x-vercel-protection-bypass";

/** A user's Hono app on Node, with Tickless under `path`. */
async function mount(path, { env = {}, gate = (_c, next) => next() } = {}) {
  const [services, listener] = await Promise.all([startServices(), listenForRequests()]);
  onTestFinished(() => listener.close().then(services.close));
  const url = listener.url + path;
  const log = [];
  const tickless = createTickless({
    env: { ...services.env, ...SECRETS, TICKLESS_URL: url, ...env },
    log: (entry) => log.push(entry),
  });
  listener.serve(new Hono().use(gate).mount(path || "/", tickless.fetch, { replaceRequest: false }).fetch);
  return { url, apiKey: SECRETS.TICKLESS_API_KEY, tickless, log };
}

test.each(["/internal/cron", "/api", "/schedules", "/engine"])(
  "under %s, every door has its own path",
  async (path) => {
    const api = await mount(path);
    await api.tickless.tick();
    expect(api.log).toContainEqual(expect.objectContaining({ event: "tick" }));
    expect(await call(api, "GET", "/health")).toMatchObject({ status: "ok" });
    expect(await call(api, "GET", "/schedules")).toEqual({ schedules: [], total: 0, next_cursor: null });
    expect(await call(api, "GET", "/api/schedules")).toEqual({ schedules: [] });
    expect(await call({ ...api, apiKey: SECRETS.CRON_SECRET }, "GET", "/engine/tick")).toHaveProperty("path");
  },
);

test("with no option set, a webhook whose host resolves to loopback is not sent", async () => {
  const api = await mount("");
  const target = await listenForRequests();
  onTestFinished(target.close);
  const schedule = { url: `https://hooks.test:${target.port}/`, run_at: "1s", max_retries: 0 };
  const { id } = await call(api, "POST", "/schedules", schedule);

  await until(async () => expect((await call(api, "GET", `/schedules/${id}`)).status).toBe("failed"));
  const { executions } = await call(api, "GET", `/schedules/${id}/executions`);
  expect(executions[0].error).toContain('"hooks.test" resolves to an address that is not public');
});

test("behind deployment protection wakes pass, callers can, and consumers never see the secret", async () => {
  const secret = "bypass0123456789abcdef0123456789";
  const api = await mount("/cron", {
    env: { VERCEL_AUTOMATION_BYPASS_SECRET: secret },
    gate: (c, next) => ((c.req.header(BYPASS) ?? c.req.query(BYPASS)) === secret ? next() : c.text("Log in", 401)),
  });
  const passing = { ...api, headers: { [BYPASS]: secret } };
  const consumer = await createConsumer(passing, "job", () => 202, { "tickless-status": "running" });
  onTestFinished(consumer.close);
  const { id } = await call(api, "POST", `/schedules?${BYPASS}=${secret}`, { workflow_id: "job", run_at: "1s" });

  await until(() => expect(api.log).toContainEqual(expect.objectContaining({ event: "drain", running: 1 })));
  expect(JSON.stringify([consumer.arrivals, api.log])).not.toContain(secret);
  const [{ callback_url }] = consumer.verified();
  const report = { method: "POST", body: JSON.stringify({ status: "success" }) };
  expect((await fetch(callback_url, report)).status).toBe(401);
  expect((await fetch(`${callback_url}?${BYPASS}=${secret}`, report)).status).toBe(200);
  expect((await call(passing, "GET", `/schedules/${id}`)).status).toBe("completed");
});

test("the cron route takes GET and POST with CRON_SECRET, and nothing else", async () => {
  const { url } = await mount("");
  const tick = async (method, token) =>
    (await fetch(`${url}/engine/tick`, { method, headers: { authorization: `Bearer ${token}` } })).status;
  expect([await tick("GET", SECRETS.CRON_SECRET), await tick("POST", SECRETS.CRON_SECRET)]).toEqual([200, 200]);
  expect([await tick("GET", SECRETS.TICKLESS_API_KEY), await tick("POST", "")]).toEqual([401, 401]);
});

test.each(["", "undefined"])("while CRON_SECRET is unset, the cron route refuses the token %j", async (token) => {
  const { url } = await mount("", { env: { CRON_SECRET: undefined } });
  const response = await fetch(`${url}/engine/tick`, { headers: { authorization: `Bearer ${token}` } });
  expect(await response.json()).toMatchObject({ status: 401, detail: expect.stringContaining("CRON_SECRET") });
});
