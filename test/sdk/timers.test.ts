import { afterEach, describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { defineWorkflow, NonRetryableError, serve, snooze } from "../../src/sdk/serve.js";
import { isoAt } from "../support/scenario.js";
import { APP_URL, appScenario, delivery, muteErrors, problem, recorder, SECRET } from "./support.js";

const ENV = {
  TICKLESS_URL: "https://t.example.com",
  TICKLESS_API_KEY: "k",
  TICKLESS_WEBHOOK_SECRET: SECRET,
  TICKLESS_APP_URL: "https://app.example.com",
};
const TO = { to: "a@example.com" };

const reminder = (more?) =>
  defineWorkflow({ id: "remind", input: z.object({ to: z.email() }), run: ({ input }) => input.to, ...more });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

describe("against the scheduler", () => {
  it("syncs first, applies the defaults, and runs when it is due", async () => {
    const { client, options, mount, world } = await appScenario({ start: new Date().toISOString() });
    const remind = reminder({ defaults: { max_retries: 8, priority: 2 }, schedule: { every: "9d", params: TO } });
    mount(serve({ ...options, autoSync: true, workflows: [remind] }));
    const run_at = new Date(Math.ceil(world.now() / 1000) * 1000 + 20_000);
    const made = await remind.schedule(TO, { run_at, key: "trial:1", priority: 5, max_retries: undefined });
    expect(made).toMatchObject({ workflow_id: "remind", params: TO, max_retries: 8, priority: 5 });
    expect(Date.parse(made.next_run_at)).toBe(run_at.getTime());
    expect(await client.getSchedule("wf_remind")).toMatchObject({ max_retries: 8, priority: 2 });

    await world.advance(25_000);
    expect((await client.listScheduleExecutions("trial:1")).executions).toMatchObject([{ result: TO.to }]);
    expect(await remind.cancel("trial:1")).toBeNull();
  });

  it.each([
    ["in the request", false, () => snooze("90s")],
    ["in the background", true, () => snooze("90s")],
    ["passed on", true, () => new Response(null, { headers: { "tickless-status": "snoozed", "retry-after": "90" } })],
  ])("a snooze puts the run off, and spends no retry: %s", async (_, background, putOff) => {
    const { client, options, mount, site, world } = await appScenario();
    const run = () => (site.requests.length < 3 ? putOff() : "sent");
    const remind = reminder({ background, run, defaults: { max_retries: 0 } });
    await mount(serve({ ...options, workflows: [remind] })).sync();
    const { id } = await remind.schedule(TO, { run_at: "5s" });
    await world.advance(200_000);
    expect(site.requests.map(({ at }) => Math.floor((at - site.requests[0].at) / 10_000))).toEqual([0, 9, 18]);
    expect((await client.listScheduleExecutions(id)).executions).toMatchObject([{ status: "success", error: null }]);
  });

  it("cancels only a live schedule of its own, within a scope", async () => {
    const { client, options } = await appScenario({ ticks: false });
    const remind = reminder();
    await serve({ ...options, workflows: [remind] }).sync();
    const other = await client.createSchedule({ workflow_id: "job", run_at: "1h", key: "other" });
    for (const user_id of ["a", "b"]) await remind.schedule(TO, { run_at: "1h", key: "k", user_id });

    expect(await remind.cancel("k", { user_id: "a" })).toMatchObject({ user_id: "a", status: "cancelled" });
    expect(await remind.cancel("k", { user_id: "a" })).toBeNull();
    for (const key of ["none", "other", other.id, "metrics"]) expect(await remind.cancel(key)).toBeNull();
    await expect(remind.cancel(String(other.id))).rejects.toThrow(/all digits/);
    expect((await client.listSchedules({ status: "pending" })).total).toBe(2);
  });
});

describe("schedule()", () => {
  it.each([
    ["a wrong value", {}, { to: "nobody" }, {}, /^Workflow "remind": input\.to: /],
    ["what JSON changes", { input: z.object({ at: z.date() }) }, { at: new Date() }, {}, /input\.at: .*string/],
    ["what JSON cannot hold", { input: undefined }, { n: 1n }, {}, /^Workflow "remind": .*BigInt/],
    ["an unknown entry point", { entryPoints: { sms() {} } }, TO, { target_node_id: "fax" }, /"fax".*sms/],
  ])("refuses at the call, and sends nothing: %s", async (_, definition, input, options, message) => {
    const { calls, fetch } = recorder();
    const remind = reminder(definition);
    serve({ workflows: [remind], fetch });
    await expect(remind.schedule(input, { run_at: "3d", env: ENV, ...options })).rejects.toThrow(message);
    expect(calls).toEqual([]);
  });

  it("needs only two variables, and without serve names the fix for an unknown workflow", async () => {
    const answers = [Response.json({ id: 1 }), problem(400, "unknown_workflow")];
    vi.stubGlobal("fetch", recorder(() => answers.shift()).fetch);
    for (const name of ["TICKLESS_URL", "TICKLESS_API_KEY"]) vi.stubEnv(name, ENV[name]);
    expect(await reminder().schedule(TO, { run_at: "3d" })).toEqual({ id: 1 });
    await expect(reminder().schedule(TO, { run_at: "3d" })).rejects.toMatchObject({
      code: "unknown_workflow",
      message: expect.stringMatching(/serve\(\).*tickless sync/),
    });
  });

  it.each([
    ["a development server", { NODE_ENV: "development" }, {}, APP_URL],
    ["a Worker's preview address", {}, {}, "https://abc-app.example.dev/api/tickless"],
    ["an app that leaves it to a script", {}, { autoSync: false }, APP_URL],
  ])("does not sync over production from %s", async (_, env, options, visited) => {
    const { calls, fetch } = recorder(() => problem(400, "unknown_workflow"));
    const remind = reminder();
    await serve({ workflows: [remind], fetch, ...options })(new Request(visited), { ...ENV, ...env });
    await expect(remind.schedule(TO, { run_at: "3d" })).rejects.toThrow(/does not know.*tickless sync/);
    expect(calls.map(({ method }) => method)).toEqual(["POST"]);
  });

  it("refuses in a preview, as cancel() does, unless told otherwise", async () => {
    const { calls, fetch } = recorder();
    const env = { ...ENV, VERCEL_ENV: "preview" };
    const remind = reminder();
    serve({ workflows: [remind], fetch });
    await expect(remind.schedule(TO, { run_at: "3d", env })).rejects.toThrow(/preview deployment.*allowPreview/);
    await expect(remind.cancel("k", { env })).rejects.toThrow(/preview deployment/);
    expect(calls).toEqual([]);
    await remind.schedule(TO, { run_at: "3d", env, allowPreview: true });
    serve({ workflows: [remind], fetch, production: true });
    await remind.schedule(TO, { run_at: "3d", env });
    expect(calls.map(({ json }) => json)).toEqual(Array(2).fill({ workflow_id: "remind", run_at: "3d", params: TO }));
  });

  it("on Workers asks for the bindings, until the handler has had them", async () => {
    vi.stubGlobal("navigator", { userAgent: "Cloudflare-Workers" });
    const { calls, fetch } = recorder();
    const remind = reminder({ run: () => remind.schedule(TO, { run_at: "1d" }) });
    const handler = serve({ workflows: [remind], fetch, autoSync: false });
    await expect(remind.schedule(TO, { run_at: "3d" })).rejects.toThrow(/bindings.*option env/);
    expect((await handler(delivery({ workflow_id: "remind", params: TO }), ENV)).status).toBe(200);
    expect(calls).toMatchObject([{ url: "https://t.example.com/schedules", json: { run_at: "1d" } }]);
  });
});

it("start() takes the context that a test needs", async () => {
  const given = { timezone: "Asia/Tokyo", user_id: "7", attempt: 3 };
  const context = await reminder({ run: (all) => all }).start({
    params: TO,
    scheduled_for: new Date(isoAt(0)),
    ...given,
  });
  expect(context).toMatchObject({ ...given, scheduled_for: isoAt(0), input: TO, tenant_id: null, trigger: "manual" });
});

describe("the handler", () => {
  function deliverTo(definition, options?, data?) {
    const handler = serve({ workflows: [reminder(definition)], secret: SECRET, autoSync: false, ...options });
    return handler(delivery({ workflow_id: "remind", params: TO, ...data }));
  }

  it.each([
    ["2h", "7200"],
    ["1.5s", "2"],
    [new Date(0), "1"],
  ])("answers a snooze of %s", async (until, seconds) => {
    const { status, headers } = await deliverTo({ run: () => snooze(until) });
    expect([status, headers.get("tickless-status"), headers.get("retry-after")]).toEqual([200, "snoozed", seconds]);
  });

  it.each([
    ["31d", /30 days/],
    [new Date(Number.NaN), /30 days/],
    [7200, /no unit/],
    ["soon", /not a length of time/],
  ])("refuses a snooze of %s", (until, message) => expect(() => snooze(until)).toThrow(message));

  it("tells onError of each failed delivery, and answers as it would without", async () => {
    const logged = muteErrors();
    const onError = vi.fn();
    const thrown = new NonRetryableError("no such user");
    expect((await deliverTo({ run: () => Promise.reject(thrown) }, { onError })).status).toBe(422);
    expect((await deliverTo({}, { onError }, { params: {} })).status).toBe(422);
    expect((await deliverTo({}, { onError })).status).toBe(200);
    expect(onError.mock.calls).toMatchObject([
      [thrown, { workflow_id: "remind", execution_id: "exe_1" }],
      [{ message: expect.stringMatching(/^params\.to: /) }, { params: {} }],
    ]);
    expect(onError.mock.calls[0][0]).toBe(thrown);
    expect(logged).not.toHaveBeenCalled();

    const answer = await deliverTo({ run: () => Promise.reject(thrown) }, { onError: () => Promise.reject("down") });
    expect([answer.status, await answer.text(), logged.mock.calls.length]).toEqual([422, "no such user", 1]);
  });
});
