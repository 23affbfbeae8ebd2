import { describe, expect, test } from "vitest";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { dashboard } from "./support.js";

const RUNNING = answer(202, { "tickless-status": "running" });

describe("the overview", () => {
  test("names a workflow that has answered only 500, while it has retries left", async () => {
    const { root, ok, create, addWorkflow, until } = await dashboard({ handler: answer(500) });
    await addWorkflow("healthy");
    await create({ run_at: "1s", workflow_id: "healthy" });
    await create({ run_at: "1s", max_retries: 8 });
    await until(MINUTE);
    const { text, html } = await root.get("");
    expect(text).toMatch(/1 run being retried job 1 retrying.*Success rate 50%.*job · a retry/);
    expect(text).not.toContain("All is well");
    expect(html).toContain('href="/dashboard/workflows/job"');
    expect(await ok("GET", "/schedules/metrics")).toMatchObject({ retrying: 1, outcomes: { failed: 0 } });
    expect((await root.get("/schedules")).text).toContain("retrying");
  });

  test("names a workflow whose stuck run has made ten be skipped", async () => {
    const { root, create, until } = await dashboard({ handler: RUNNING });
    await create({ every: "10s", overlap: "skip" });
    await until(115 * SECOND);
    expect((await root.get("")).text).toMatch(/10 runs skipped behind an unfinished one job 10 skipped.*rate 0%/);
  });

  test("counts each run that an outage missed", async () => {
    const { root, ok, create, until, outage, history } = await dashboard();
    const { id } = await create({ cron: "* * * * *" });
    const restore = outage();
    await until(42 * MINUTE + 30 * SECOND);
    restore();
    await until(43 * MINUTE + 30 * SECOND);
    expect(await history(id)).toMatchObject([{ missed_count: 42 }, { status: "success" }]);
    expect((await root.get("")).text).toMatch(/42 runs missed.*missed 42 times/);
    const { outcomes, hours } = await ok("GET", "/schedules/metrics");
    expect([outcomes.missed, hours.at(-1).outcomes.missed]).toEqual([42, 42]);
  });

  test("ranks lateness over all runs, not the latest", async () => {
    const { world, root, ok, createMany, until } = await dashboard({ env: { TICKLESS_PLAN: "paid" } });
    await createMany(300, { run_at: "27s" });
    await createMany(200, { run_at: "90s" });
    const restore = world.intercept("wake", async () => new Response());
    await until(50 * SECOND);
    restore();
    await until(2 * MINUTE);
    const { lateness_ms } = await ok("GET", "/schedules/metrics");
    expect(Math.floor(lateness_ms.p95 / SECOND)).toBe(33);
    expect((await root.get("")).text).toContain("Lateness p95 33s");
  });

  test("dates a backfill's failures by when they failed", async () => {
    const { root, ok, create, until, job } = await dashboard({ handler: answer(410) });
    const { id } = await create({ cron: "0 12 * * *", label: "Noon" });
    const range = { from: isoAt(-8 * DAY), to: isoAt(-2 * DAY) };
    await ok("POST", `/schedules/${id}/backfill`, range);
    await until(10 * SECOND);
    expect((await root.get("")).text).toMatch(/6 runs failed.*Failed lately.*Noon.*6 times/);
    const outcomes = async () => (await ok("GET", "/schedules/metrics")).hours.at(-1).outcomes;
    expect(await outcomes()).toMatchObject({ failed: 6, success: 0 });
    job.respond(answer(200));
    await ok("POST", `/schedules/${id}/backfill`, range);
    await until(20 * SECOND);
    expect(await outcomes()).toMatchObject({ failed: 0, success: 6 });
  });

  test("counts a run that ends just after the hour once, in the later hour", async () => {
    const { ok, create, until, job, callBack } = await dashboard({ handler: RUNNING, start: isoAt(HOUR - MINUTE) });
    await create({ run_at: "1s" });
    await until(HOUR + MINUTE);
    await callBack(job.requests[0], { status: "success" });
    const { hours } = await ok("GET", "/schedules/metrics");
    expect(hours.slice(-2).map(({ outcomes }) => outcomes.success)).toEqual([0, 1]);
  });

  test("says that Redis is down, not that the tick is silent", async () => {
    const { world, root } = await dashboard();
    world.down("redis");
    const { text } = await root.get("");
    expect(text).toMatch(/Redis is down.*Tick Unknown/);
    expect(text).not.toMatch(/Silent|not reporting/);
  });
});

describe("what waits", () => {
  test("a run inside its jitter is coming up, and says why it has not started", async () => {
    const { root, create, until } = await dashboard();
    const { id, next_run_at } = await create({ run_at: "1s", jitter_secs: 600, label: "Spread" });
    await until(5 * SECOND);
    const { text, html } = await root.get("");
    expect(text).toMatch(/Fires next All schedules Spread/);
    expect(html).toContain(`data-fires="${Date.parse(next_run_at)}"`);
    expect((await root.get(`/schedules/${id}`)).text).toMatch(/Starts in \dm \d+s, after its jitter/);
  });

  test("a paused workflow shows on its schedules, to a scoped key too", async () => {
    const { root, ok, create, signIn, makeKey } = await dashboard();
    const { id } = await create({ run_at: "1h", tenant_id: "a" });
    await ok("POST", "/workflows/job/pause");
    for (const visitor of [root, await signIn((await makeKey({ tenant_id: "a" })).key)]) {
      for (const path of ["", "/schedules", `/schedules/${id}`]) {
        expect((await visitor.get(path)).text).toContain("workflow paused");
      }
    }
  });
});

test("a run's page doubts its payload only after an edit of the content", async () => {
  const { root, ok, create, until, history } = await dashboard();
  const [once, again] = [await create({ run_at: "1s" }), await create({ every: "5s" })];
  await until(6 * SECOND);
  const pageOf = async ({ id }) => (await root.get(`/executions/${(await history(id))[0].id}`)).text;
  await ok("POST", `/schedules/${again.id}/pause`);
  await ok("PATCH", `/schedules/${again.id}`, { label: "Renamed" });
  for (const schedule of [once, again]) expect(await pageOf(schedule)).not.toContain("since this run began");
  await ok("PATCH", `/schedules/${again.id}`, { params: { n: 2 } });
  expect(await pageOf(again)).toContain("since this run began");
});

test("Retry all failed counts only what it will retry", async () => {
  const { root, ok, create, until } = await dashboard({ handler: answer(410) });
  const { id } = await create({ every: "1s" });
  await until(4500);
  await ok("DELETE", `/schedules/${id}`);
  for (const path of ["/workflows", "/workflows/job"]) expect((await root.get(path)).text).not.toContain("Retry");
  await create({ run_at: "1s" });
  await until(10 * SECOND);
  expect((await root.get("/workflows")).text).toContain("Retry 1 failed execution?");
  expect((await root.post("/workflows/job/retry")).location).toContain("count=1&done=retried-all");
});

describe("a schedule's page", () => {
  test("promises no run for a one-off whose day has become a holiday, and nor does the overview", async () => {
    const { root, ok, create } = await dashboard();
    await ok("PUT", "/calendars/office", {});
    await create({ label: "Bonus", run_at: isoAt(2 * DAY), timezone: "UTC", calendar_id: "office" });
    expect((await root.get("")).text).toContain("Bonus");
    await ok("PUT", "/calendars/office", { holidays: [isoAt(2 * DAY).slice(0, 10)] });
    expect((await root.get("")).text).not.toContain("Bonus");
    expect((await root.get("/schedules/1")).text).toContain(
      "No run is planned on a working day of the calendar office",
    );
  });

  test.each([
    [{ kind: "sleep", until: "2d" }, "sleeping"],
    [{ kind: "wait", signal: ["paid"], timeout: "2d" }, "waiting for a signal"],
  ])("does not call a sequence at %j held back, or waiting for a retry", async (step, words) => {
    const { root, world, job, create, until } = await dashboard({ handler: RUNNING });
    await create({ run_at: "1s" });
    await until(5 * SECOND);
    const { pathname } = new URL(job.requests[0].json.data.callback_url);
    await world.api("POST", `${pathname}/steps`, { name: "pause", ...step });
    await world.api("POST", pathname, { status: "waiting" });
    const { text } = await root.get("/schedules/1");
    expect(text).toContain(`Last run ${words}`);
    expect(text).toContain(`Its last run is ${words}.`);
  });
});
