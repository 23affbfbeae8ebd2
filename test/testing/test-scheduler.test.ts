import { setTimeout as realSleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { callBack, defer, defineWorkflow, serve, snooze } from "../../src/sdk/serve.js";
import { createTestScheduler } from "../../src/testing/index.js";
import { muteErrors } from "../sdk/support.js";

const NOW = "2031-03-01T00:00:00.000Z";
const url = "https://app.example.com/hook";

async function start(options = {}) {
  const t = await createTestScheduler({ now: NOW, ...options });
  onTestFinished(t.close);
  return t;
}

const startWith = (...workflows) => start({ apps: [serve({ workflows })] });
const secondsOf = (t) => t.requests.map(({ at }) => (at - Date.parse(NOW)) / 1000);
const executionsOf = async (t) => (await t.client.listExecutions()).executions;

test("a one-off fires on its second, and the quiet month before it is skipped", async () => {
  const t = await start();
  await t.client.createSchedule({ url, run_at: "30d", params: { to: "Ada" } });
  await t.advance("29d 23h 59m 59s");
  expect(t.deliveries).toEqual([]);
  await t.advance(1000);
  expect(t.deliveries).toMatchObject([{ scheduled_for: "2031-03-31T00:00:00.000Z", params: { to: "Ada" } }]);
  expect(t.requests[0].at).toEqual(t.now());
  expect(await executionsOf(t)).toMatchObject([{ status: "success" }]);
  expect(t.logs.filter(({ event }) => event === "tick").length).toBeLessThan(5);
  expect(t.logs.filter(({ level }) => level !== "info")).toEqual([]);
});

test("the agent tool reads a day's name by the virtual clock", async () => {
  await startWith(defineWorkflow({ id: "remind", run: () => {} }));
  const { execute } = createScheduleTool({ workflow_id: "remind", timezone: "UTC" });
  const { task } = await execute({ action: "create_task", task_text: "Stretch", run_at: "monday 9am" });
  expect(task.next_run).toContain("2031-03-03 09:00");
});

test("with idle ticks skipped, no second of a minute is late", async () => {
  const t = await start();
  // Gaps on both sides of the horizon, which end on all kinds of seconds.
  const gaps = [1, 58, 1, 1, 1, 1, 117, 119, 120, 121, 122, 123, 179, 3600, 59, 62, 86_399, 2, 178];
  const due = gaps.map((_, index) => gaps.slice(0, index + 1).reduce((sum, gap) => sum + gap));
  for (const second of due) await t.client.createSchedule({ url, run_at: `${second}s` });
  await t.advance("2d");
  expect(secondsOf(t)).toEqual(due);
});

test("a daily schedule keeps its wall time across a change of clocks", async () => {
  const t = await start({ now: new Date("2031-03-28T12:00:00Z") });
  await t.client.createSchedule({ url, cron: "0 9 * * *", timezone: "Europe/Berlin" });
  await t.advanceTo("2031-03-31T12:00:00Z");
  const sentAt = t.requests.map(({ at }) => at.toISOString().slice(5, 19));
  expect(sentAt).toEqual(["03-29T08:00:00", "03-30T07:00:00", "03-31T07:00:00"]);
  expect((await t.fetch("/health")).status).toBe(200);
});

test("the option fetch gets webhooks that the reference library verifies, and its failures are retried", async () => {
  let secret = "";
  const t = await start({
    async fetch(request) {
      const { data } = new Webhook(secret).verify(await request.text(), Object.fromEntries(request.headers));
      if (data.attempt === 1) throw new Error("down");
      return new Response(null, data.attempt === 2 ? { status: 503, headers: { "retry-after": "3000" } } : {});
    },
  });
  ({ secret } = await t.client.putWorkflow("job", { url }));
  await t.client.createSchedule({ workflow_id: "job", run_at: "1h" });
  await t.advance("1d");
  expect(t.deliveries.map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
  expect(secondsOf(t)[2] - secondsOf(t)[1]).toBe(3000);
  expect(await executionsOf(t)).toMatchObject([{ status: "success" }]);
});

test("schedule() and cancel() reach it from the test and from a run, whatever the app is configured with", async () => {
  vi.stubEnv("TICKLESS_URL", "https://production.example.com");
  onTestFinished(() => void vi.unstubAllEnvs());
  const seen = [];
  const nudge = defineWorkflow({
    id: "nudge",
    input: z.object({ left: z.number() }),
    async run({ input: { left } }) {
      await realSleep(20);
      seen.push([left, t.now().toISOString().slice(0, 19)]);
      await nudge.schedule({ left: left - 1 }, { run_at: "3d", key: `nudge:${left - 1}` });
    },
  });
  const t = await start({ apps: [serve({ workflows: [nudge], apiKey: "a production key" })] });
  await nudge.schedule({ left: 3 }, { run_at: "1d" });
  await t.advance("5d");
  await nudge.cancel("nudge:1");
  await t.advance("30d");
  expect(seen).toEqual([
    [3, "2031-03-02T00:00:00"],
    [2, "2031-03-05T00:00:00"],
  ]);
});

test("two apps get their own declared schedules, and the bindings", async () => {
  const runs = [];
  const appOf = (id, cron) => {
    const run = ({ env }) => runs.push(`${id} ${env.REGION}`);
    return serve({ workflows: [defineWorkflow({ id, schedule: { cron, timezone: "UTC" }, run })] });
  };
  const t = await start({ apps: [appOf("a", "0 1 * * *"), appOf("b", "0 2 * * *")], bindings: { REGION: "eu" } });
  await t.advance("1d");
  expect(runs).toEqual(["a eu", "b eu"]);
});

test("a deferred run ends by its callback, or times out without one", async () => {
  const render = defineWorkflow({ id: "render", execution_timeout_secs: 3600, run: () => defer() });
  const t = await startWith(render);
  await render.schedule({}, { run_at: "1m", max_retries: 0 });
  await render.schedule({}, { run_at: "2m", max_retries: 0 });
  await t.advance("30m");
  await callBack(t.deliveries[0].callback_url, { status: "success", result: 7 });
  await t.advance("1h");
  expect(await executionsOf(t)).toMatchObject([{ status: "failed" }, { status: "success", result: 7 }]);
});

test("a snooze puts a run off, and a rate spreads runs out", async () => {
  const run = () => (t.now() < new Date("2031-03-02") ? snooze("25h") : undefined);
  const mail = defineWorkflow({ id: "mail", limits: [{ rate: 1, per: "1h" }], run });
  const t = await startWith(mail);
  for (const run_at of ["1h", "2d", "2d"]) await mail.schedule({}, { run_at, max_retries: 0 });
  await t.advance("3d");
  expect(secondsOf(t).map((seconds) => Math.round(seconds / 60) / 60)).toEqual([1, 26, 48, 49]);
  expect((await executionsOf(t)).map(({ status }) => status)).toEqual(["success", "success", "success"]);
});

test("a background run that takes virtual time is kept alive by its heartbeats", async () => {
  const run = () => t.sleep("5m").then(() => t.now());
  const slow = defineWorkflow({ id: "slow", background: true, execution_timeout_secs: 120, run });
  const t = await startWith(slow);
  await slow.schedule({}, { run_at: "1m" });
  await t.advance("4m");
  expect(await executionsOf(t)).toMatchObject([{ status: "running" }]);
  await t.advance("1h");
  expect(await executionsOf(t)).toMatchObject([
    { status: "success", attempts: [{}], result: "2031-03-01T00:06:00.000Z" },
  ]);
});

test("a run that outlasts its timeout is told so", async () => {
  const aborted = [];
  const run = ({ signal }) => t.sleep("1m").then(() => aborted.push(signal.aborted));
  const slow = defineWorkflow({ id: "slow", timeout_secs: 10, run });
  const t = await startWith(slow);
  await slow.schedule({}, { run_at: "1m", max_retries: 0 });
  await t.advance("1h");
  expect([aborted, await executionsOf(t)]).toMatchObject([[true], [{ status: "failed" }]]);
});

test("an alert follows a failure within minutes", async () => {
  const fetch = (request) => new Response(null, { status: request.url === url ? 410 : 200 });
  const t = await start({ fetch, env: { TICKLESS_ALERT_WORKFLOW: "pager" } });
  await t.client.putWorkflow("pager", { url: "https://pager.example.com" });
  await t.client.createSchedule({ url, run_at: "1d" });
  await t.advance("9d");
  expect(t.requests.map(({ body }) => JSON.parse(body).type)).toEqual(["schedule.fired", "executions.alert"]);
  expect(secondsOf(t)[1] - secondsOf(t)[0]).toBeLessThan(300);
});

test("history ends on time, also in a quiet spell", async () => {
  const t = await start({ env: { TICKLESS_RETENTION_DAYS: "1" } });
  await t.client.createSchedule({ url, run_at: "1h" });
  await t.advance("24h 59m");
  expect(await executionsOf(t)).toHaveLength(1);
  await t.advance("3m");
  expect(await executionsOf(t)).toEqual([]);
});

test("a timer years ahead fires on its second", async () => {
  const t = await start();
  await t.client.createSchedule({ url, run_at: "1000d 7s" });
  await t.advance("1001d");
  expect(secondsOf(t)).toEqual([1000 * 86_400 + 7]);
});

test("production's services among its settings are never used", async () => {
  const t = await start({ env: { DATABASE_URL: "production", QSTASH_TOKEN: "production" } });
  expect(await (await t.fetch("/health")).json()).toMatchObject({ wakeups: "timer" });
});

test("two at once keep apart, a run reaches its own, and a later one starts empty", async () => {
  const again = defineWorkflow({ id: "again", run: () => again.schedule({}, { run_at: "1d" }) });
  const first = await startWith(again);
  await again.schedule({}, { run_at: "1d" });
  const second = await startWith(again);
  await Promise.all([first.advance("3d"), second.advance("3d")]);
  expect([first.deliveries.length, second.deliveries.length]).toEqual([3, 0]);
  await first.close();
  expect((await (await start()).client.listSchedules()).schedules).toEqual([]);
});

test("it replaces no global and calls no network, and the runner's fake timers do not stop it", async () => {
  vi.useFakeTimers({ now: Date.parse("2020-01-01") });
  onTestFinished(() => void vi.useRealTimers());
  const network = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("no network"));
  onTestFinished(() => network.mockRestore());
  const globals = () => [fetch, Date, Date.now, setTimeout, Math.random, crypto.subtle.sign, { ...process.env }];
  const before = globals();
  const job = defineWorkflow({ id: "job", run: globals });
  const t = await startWith(job);
  await job.schedule({}, { run_at: "1d" });
  await t.advance("1d");
  expect(globals()).toEqual(before);
  expect(await executionsOf(t)).toMatchObject([{ status: "success" }]);
  expect(network).not.toHaveBeenCalled();
  await t.close();
  expect(Symbol.for("tickless.testHost") in globalThis).toBe(false);
});

test("mistakes are named", async () => {
  muteErrors();
  await expect(start({ now: "2031-03-01 08:00" })).rejects.toThrow("has no offset");
  await expect(start({ now: new Date("never") })).rejects.toThrow("now: is not a valid time");
  await expect(start({ apps: [{}] })).rejects.toThrow("apps: must hold what serve()");
  await expect(start({ env: { TICKLESS_RETENTION_DAYS: "x" } })).rejects.toThrow("TICKLESS_RETENTION_DAYS");
  const impatient = defineWorkflow({ id: "impatient", run: () => t.advance("1h") });
  const t = await startWith(impatient);
  await expect(t.advance("30")).rejects.toThrow("has no unit");
  await expect(t.advance(-1)).rejects.toThrow("duration: must be");
  await expect(t.advanceTo("2030-01-01T00:00:00Z")).rejects.toThrow("cannot go back");
  await impatient.schedule({}, { run_at: "1s", max_retries: 0 });
  await t.advance("1s");
  expect((await executionsOf(t))[0].error).toContain("A run cannot move the clock");
  await t.close();
  await expect(t.advance("1s")).rejects.toThrow("is closed");
});
