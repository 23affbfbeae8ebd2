import { describe, expect, test } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { delivery, problem, recorder, SECRET } from "../sdk/support.js";
import { DAY, HOUR, isoAt, KEY, MINUTE, outline, SECOND, sequenceScenario } from "./support.js";

/** Step a takes from second 1 to second 3, b follows it, and c follows a wait of ten minutes. */
async function drip(settings = {}, worldOptions = {}) {
  const scene = await sequenceScenario(
    async ({ step, work, input }) => {
      await step.run("a", () => scene.world.sleep(2000).then(work("a")));
      await step.run("b", work("b"));
      const got = await step.waitFor("reply", { signal: "yes", timeout: "10m" });
      await step.run("c", work("c"));
      return { input, got: got?.signal };
    },
    settings,
    worldOptions,
  );
  return scene;
}

describe("stops", () => {
  test.each([
    ["its schedule, during a step", 2, () => ["DELETE", `/schedules/${KEY}`], ["a: done"]],
    ["the execution, during a step", 2, (id) => ["POST", `/executions/${id}/cancel`], []],
    [
      "its schedule, during a wait",
      9,
      () => ["DELETE", `/schedules/${KEY}`],
      ["a: done", "b: done", "reply: cancelled"],
    ],
  ])("after a cancel of %s, no further step begins", async (_, second, call, steps) => {
    const { begin, until, names, execution, ok, errors } = await drip();
    await begin();
    await until(second * SECOND);
    await ok(...call((await execution()).id));
    await until(HOUR);
    expect(names()).toEqual(second === 2 ? ["a"] : ["a", "b"]);
    expect((await execution()).status).toBe("cancelled");
    expect(outline(await execution())).toEqual(steps);
    expect(errors).toEqual([]);
  });

  test("a cancel while the function is busy between steps stops the next one", async () => {
    const { begin, until, names, ok, world } = await sequenceScenario(async ({ step, work }) => {
      await step.run("a", work("a"));
      await world.sleep(5000);
      await step.run("b", work("b"));
    });
    await begin();
    await until(2 * SECOND);
    await ok("DELETE", `/schedules/${KEY}`);
    await until(MINUTE);
    expect(names()).toEqual(["a"]);
  });

  test.each([`/schedules/${KEY}`, "/workflows/drip"])(
    "a pause of %s holds it between steps and in a wait",
    async (path) => {
      const { begin, until, done, execution, ok, signal } = await drip();
      await begin();
      await until(2 * SECOND);
      await ok("POST", `${path}/pause`);
      await until(MINUTE);
      await ok("POST", `${path}/resume`);
      await until(2 * MINUTE);
      await ok("POST", `${path}/pause`);
      await signal("yes");
      await until(3 * MINUTE);
      expect((await execution()).waiting_for).toMatch(/_resume$/);
      await ok("POST", `${path}/resume`);
      await until(HOUR);
      expect(done.map(([name, second]) => [name, Math.floor(second / 10)])).toEqual([
        ["a", 0],
        ["b", 6],
        ["c", 18],
      ]);
      expect((await execution()).result.got).toBe("yes");
    },
  );

  test("a sequence that waits holds no place under a concurrency limit", async () => {
    const { begin, until, names } = await drip({ max_concurrency: 1 });
    await begin();
    await begin({ key: "drip:2" });
    await until(MINUTE);
    expect(names()).toEqual(["a", "b", "a", "b"]);
  });

  test.each([
    ["its sleep ends", ({ sleep }) => sleep("rest", new Date(isoAt(2 * DAY))), false],
    ["its signal comes", ({ waitFor }) => waitFor("reply", { signal: "yes", timeout: "9d" }), true],
  ])("the metrics count a parked sequence's wait from when %s", async (_, rest, isSignalled) => {
    const { begin, until, ok, signal } = await sequenceScenario(({ step }) => rest(step));
    await begin();
    await until(2 * DAY - HOUR);
    await ok("POST", "/workflows/drip/pause");
    await until(2 * DAY);
    if (isSignalled) await signal("yes");
    await until(2 * DAY + 30 * SECOND);
    expect(await ok("GET", "/schedules/metrics")).toMatchObject({ waiting: 1, longest_wait_secs: 30 });
  });

  test("a sequence that waits lets the database sleep", async () => {
    const { begin, until, world } = await drip({}, { wakeups: "qstash" });
    await begin();
    await until(3 * MINUTE);
    const calls = world.calls.length;
    await until(7 * MINUTE);
    expect(new Set(world.calls.slice(calls).map(({ service }) => service))).toEqual(new Set(["redis"]));
  });
});

describe("edits of a one-off that has stored a step", () => {
  test("it keeps its input and its time, but takes other edits", async () => {
    const { begin, until, execution, world, ok } = await drip();
    const { id } = await begin({}, { plan: "free" });
    await until(MINUTE);
    await expect(begin({}, { plan: "pro" })).rejects.toMatchObject({ status: 409, code: "conflict" });
    await expect(begin({ run_at: "1h" }, { plan: "free" })).rejects.toMatchObject({ status: 409 });
    expect((await world.api("PATCH", `/schedules/${id}`, { params: 1 })).status).toBe(409);
    expect((await world.api("POST", `/schedules/${id}/snooze`, { until: "1h" })).status).toBe(409);
    expect(await begin({}, { plan: "free" })).toMatchObject({ id });
    expect(await begin({ if_exists: "keep" }, { plan: "pro" })).toMatchObject({ id, params: { plan: "free" } });
    await ok("PATCH", `/schedules/${id}`, { label: "Ann" });
    await until(HOUR);
    expect(await execution()).toMatchObject({ result: { input: { plan: "free" } }, attempts: { length: 2 } });
  });

  test.each([
    ["a step", 2, "aab"],
    ["a wait", 9, "abab"],
  ])("restart during %s cancels it, and begins anew without its signals", async (_, second, steps) => {
    const { begin, until, history, names, signal } = await drip();
    const { id } = await begin();
    await until(second * SECOND);
    if (second > 2) await signal("other");
    expect(await begin({ if_exists: "restart", run_at: "10s" }, { plan: "pro" })).toMatchObject({ id });
    await until(MINUTE);
    expect(names().join("")).toBe(steps);
    await until(HOUR);
    expect(await history(id)).toMatchObject([{ status: "cancelled" }, { result: { input: { plan: "pro" } } }]);
  });

  test.each(["next", "previous", "skip"])(
    "a holiday on its first day, with on_day_off %s, adds no run",
    async (on_day_off) => {
      const { begin, until, history, names, ok, world, signal } = await sequenceScenario(
        async ({ step, work }) => {
          await step.run("a", work("a"));
          return step.waitFor("reply", { signal: "yes", timeout: "9d" });
        },
        {},
        { wakeups: "qstash", ticks: false },
      );
      await ok("PUT", "/calendars/work", { holidays: [] });
      const { id } = await begin({ timezone: "UTC", calendar_id: "work", on_day_off });
      await until(MINUTE);
      await ok("PUT", "/calendars/work", { holidays: ["2027-03-01"] });
      await ok("POST", `/schedules/${id}/pause`);
      await ok("POST", `/schedules/${id}/resume`);
      await ok("PATCH", `/schedules/${id}`, { label: "Ann" });
      await begin({ timezone: "UTC", calendar_id: "work", on_day_off });
      for (const [action, body] of [["skip"], ["move", { by: "1h" }]]) {
        expect((await world.api("POST", `/schedules/${id}/${action}`, body)).status, action).toBe(409);
      }
      await signal("yes");
      await until(DAY + MINUTE);
      await world.tick();
      await until(DAY + 5 * MINUTE);
      expect(await history(id)).toMatchObject([{ status: "success", result: { signal: "yes" } }]);
      expect(names()).toEqual(["a"]);
    },
  );

  test("a recurring schedule's sequence keeps its input through an edit, and goes on through a snooze", async () => {
    const { begin, until, history, ok } = await drip();
    const { id } = await begin({ run_at: undefined, cron: "1 0 * * *", timezone: "UTC" }, { plan: "free" });
    await until(2 * MINUTE);
    await ok("PATCH", `/schedules/${id}`, { params: { plan: "pro" } });
    await ok("POST", `/schedules/${id}/snooze`, { until: "2d" });
    await until(HOUR);
    expect(await history(id)).toMatchObject([{ status: "success", result: { input: { plan: "free" } } }]);
  });
});

describe("faults", () => {
  test("a webhook that comes again, during its attempt or after it, runs no stored step", async () => {
    const { begin, until, names, site, redeliver, world, execution } = await sequenceScenario(
      async ({ step, work }) => {
        await step.run("a", work("a"));
        await step.run("b", () => world.sleep(2000).then(work("b")));
        await step.sleep("nap", "1m");
      },
    );
    await begin();
    await until(2 * SECOND);
    await world.run(redeliver(site.requests[0]));
    await until(30 * SECOND);
    await world.run(redeliver(site.requests[0]));
    await until(HOUR);
    // Step b had not been stored when the second delivery began it.
    expect(names()).toEqual(["a", "b", "b"]);
    expect(await execution()).toMatchObject({ status: "success", steps: { length: 3 } });
  });

  test("a second delivery that comes to a wait which the first has ended goes no further", async () => {
    async function run({ step, work }) {
      await step.waitFor("reply", { signal: "yes", timeout: "1h" });
      await step.run("a", work("a"));
      await world.sleep(2000);
    }
    const { begin, until, names, site, redeliver, world, signal, deploy } = await sequenceScenario(run);
    await begin();
    await signal("yes");
    await until(2 * SECOND);
    // Another instance of the app gets it, which knows nothing of the first.
    await deploy(run);
    await world.run(redeliver(site.requests[0]));
    await until(MINUTE);
    expect(names()).toEqual(["a"]);
  });

  test("an attempt that has timed out can store nothing, and goes no further", async () => {
    const { begin, until, names, execution, world } = await sequenceScenario(
      async ({ step, work, attempt }) => {
        const by = await step.run("a", () => world.sleep(attempt === 1 ? 20_000 : 0).then(() => attempt));
        await step.run("b", work("b"));
        await step.sleep("nap", "1m");
        return by;
      },
      { timeout_secs: 5 },
    );
    await begin({ retry_delay_secs: 1 });
    await until(HOUR);
    expect([names(), (await execution()).result]).toEqual([["b"], 2]);
  });

  test("a Tickless that knows no steps, as after a rollback, does not make the first step run again", async () => {
    const { fetch } = recorder(() => problem(404, "not_found"));
    let runs = 0;
    const workflows = [defineWorkflow({ id: "drip", run: ({ step }) => step.run("a", () => runs++) })];
    const handler = serve({ workflows, secret: SECRET, fetch, autoSync: false, onError() {} });
    const answer = await handler(delivery({ workflow_id: "drip", attempt: 2 }));
    expect([answer.status, answer.headers.get("tickless-status"), runs]).toEqual([500, null, 0]);
  });

  test("a drain that dies during the webhook costs no step, and no more than a lease", async () => {
    const { begin, until, names, execution, world } = await drip({}, { wakeups: "qstash" });
    await begin({ max_retries: 1 });
    await until(2 * SECOND);
    for (const invocation of world.invocations)
      if (invocation.kind === "wake" && !invocation.endedAt) invocation.kill();
    await until(3 * MINUTE);
    expect(await execution()).toMatchObject({
      waiting_for: "signal",
      attempts: [{ error: expect.stringMatching(/interrupted/) }, {}],
    });
    await until(11 * MINUTE);
    expect(names()).toEqual(["a", "b", "c"]);
  });
});

test("retention keeps a sequence that sleeps, and deletes the steps and signals of one that has ended", async () => {
  const run = ({ step, input }) => step.sleep("nap", input.delay);
  const { begin, until, world, signal } = await sequenceScenario(
    run,
    {},
    { env: { TICKLESS_RETENTION_DAYS: "1" }, wakeups: "qstash", ticks: false },
  );
  await begin({}, { delay: "5s" });
  await signal("never taken");
  await begin({ key: "drip:2" }, { delay: "300d" });
  await until(3 * DAY);
  await world.tick();
  const left = await world.sql(
    "select status, (select count(*)::int from tickless.signals) as signals from tickless.steps",
  );
  expect(left).toEqual([{ status: "waiting", signals: 0 }]);
});
