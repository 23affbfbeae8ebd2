import { describe, expect, it } from "vitest";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const down = answer(500, {}, "down");

describe("automatic retries", () => {
  it("outlast two minutes of errors", async () => {
    const { job, create, until, read } = await scenario({ handler: down });
    const { id, max_retries } = await create({ run_at: "1s" });
    await until(2 * MINUTE);
    job.respond(answer(200));
    await until(4 * MINUTE);
    expect([max_retries, job.requests.length, (await read(id)).status]).toEqual([null, 5, "completed"]);
  });

  it("end after a day of backoff, and last another day when the run is retried by hand", async () => {
    const { job, create, until, history, ok } = await scenario({ handler: down });
    const { id } = await create({ run_at: "1s", retry_delay_secs: 0 });
    await until(DAY + HOUR);
    expect(job.arrivals().at(-1)).toBeGreaterThan(23 * 3600);
    expect(job.arrivals().at(-1)).toBeLessThanOrEqual(24 * 3600 + job.requests.length);
    expect(job.requests.length).toBeLessThan(40);
    const [run] = await history(id);
    expect(run).toMatchObject({ status: "failed", error: "HTTP 500: down (No more retries: they last for a day.)" });
    expect(run.attempts.at(-1).error).toBe("HTTP 500: down");
    await ok("POST", `/executions/${run.id}/retry`);
    await until(DAY + HOUR + MINUTE);
    expect(await history(id)).toMatchObject([{ status: "pending", error: "HTTP 500: down" }]);
  });

  it.each([
    ["the schedule", "/schedules/k"],
    ["the workflow", "/workflows/job"],
  ])("do not count a pause of %s towards the day", async (_, path) => {
    const { job, create, until, statuses, ok } = await scenario({ handler: down, ticks: false });
    await create({ key: "k", run_at: "1s" });
    await until(2 * SECOND);
    await ok("POST", `${path}/pause`);
    await until(25 * HOUR);
    await ok("POST", `${path}/resume`);
    await until(25 * HOUR + 5 * SECOND);
    expect([job.requests.length, await statuses("k")]).toEqual([2, ["pending"]]);
  });

  it("count what Retry-After asks for towards the day", async () => {
    const { job, create, until, history } = await scenario({ handler: answer(503, { "retry-after": "50000" }) });
    const { id } = await create({ run_at: "1s" });
    await until(14 * HOUR);
    expect([job.requests.length, (await history(id))[0].error]).toEqual([2, expect.stringContaining("for a day")]);
  });

  it("count the day anew after a snooze", async () => {
    const snoozed = answer(200, { "tickless-status": "snoozed", "retry-after": "90000" });
    const handler = ({ json }) => (json.data.attempt === 2 ? snoozed() : down());
    const { job, create, until, statuses } = await scenario({ handler });
    const { id } = await create({ run_at: "1s" });
    await until(25 * HOUR + 5 * MINUTE);
    expect(job.requests.length).toBeGreaterThan(4);
    expect(await statuses(id)).toEqual(["pending"]);
  });

  it.each([
    { every: "30s", attempts: 4 },
    { every: "4m", attempts: 5 },
  ])("stop at the next occurrence, but not before the third: every $every", async ({ every, attempts }) => {
    const { create, until, history } = await scenario({ handler: down });
    const { id } = await create({ every, start_at: isoAt(SECOND) });
    await until(4 * MINUTE + 5 * SECOND);
    const [first, second] = await history(id);
    expect([first.status, first.attempts.length]).toEqual(["failed", attempts]);
    expect(first.error).toContain(`next occurrence, at ${second.scheduled_for}, comes first`);
  });

  it("go on when max_runs leaves no next occurrence", async () => {
    const { job, create, until, statuses } = await scenario({ handler: down });
    const { id } = await create({ every: "30s", start_at: isoAt(SECOND), max_runs: 1 });
    await until(4 * MINUTE);
    expect([job.requests.length, await statuses(id)]).toEqual([5, ["pending"]]);
  });

  it.each([
    ["no answer", (world) => world.never()],
    ["no callback", answer(202, { "tickless-status": "running" })],
    ["Cloudflare's 524", answer(524)],
  ])("stop after eight timeouts: %s", async (_, respond) => {
    const workflow = { timeout_secs: 2, execution_timeout_secs: 2 };
    const { world, job, create, until, history } = await scenario({ workflow });
    job.respond(({ json }) => (json.data.attempt === 2 ? down() : respond(world)));
    const { id } = await create({ run_at: "1s", retry_delay_secs: 1 });
    await until(7 * MINUTE);
    expect(job.requests).toHaveLength(9);
    expect(await history(id)).toMatchObject([{ status: "failed", error: expect.stringContaining("8 attempts have") }]);
  });

  it("count a lapsed lease as a timeout", async () => {
    const { world, create, until, history } = await scenario();
    let sent = 0;
    world.intercept("webhook", ({ invocation }) => {
      sent++;
      invocation.kill();
      return world.never();
    });
    const { id } = await create({ run_at: "1s" });
    await until(20 * MINUTE);
    expect(sent).toBe(8);
    expect(await history(id)).toMatchObject([{ status: "failed", error: expect.stringMatching(/interrupted.*8 att/) }]);
  });

  it("follow the same rules for failures that come by callback", async () => {
    const handler = answer(202, { "tickless-status": "running" });
    const { job, create, until, history, callBack } = await scenario({ handler });
    const { id } = await create({ every: "2m", start_at: isoAt(SECOND), retry_delay_secs: 1 });
    for (let second = 2, seen = 0; second < 119; second++) {
      await until(second * SECOND);
      if (job.requests[seen]) await callBack(job.requests[seen++], { status: "failed", error: "no" });
    }
    const [run] = await history(id);
    expect([run.status, run.attempts.length]).toEqual(["failed", 7]);
    expect(run.error).toMatch(/^no \(No more retries: the schedule's next occurrence/);
  });

  it("never start past expires_after_secs, while a given number does", async () => {
    const { create, until, history } = await scenario({ handler: down });
    const automatic = await create({ run_at: "1s", expires_after_secs: 20 });
    const given = await create({ run_at: "1s", expires_after_secs: 20, max_retries: 3 });
    await until(2 * MINUTE);
    const [[stopped], [spent]] = [await history(automatic.id), await history(given.id)];
    expect([stopped.attempts.length, stopped.error]).toEqual([2, expect.stringContaining("expires_after_secs, 20")]);
    expect([spent.attempts.length, spent.error]).toEqual([4, "HTTP 500: down"]);
  });

  it("drop a retry that was held back until it expired", async () => {
    const { job, create, until, history, ok } = await scenario({ handler: down });
    const { id } = await create({ run_at: "1s", expires_after_secs: 20 });
    await until(5 * SECOND);
    await ok("POST", "/workflows/job/pause");
    await until(MINUTE);
    await ok("POST", "/workflows/job/resume");
    await until(2 * MINUTE);
    expect(job.requests).toHaveLength(1);
    expect(await history(id)).toMatchObject([{ status: "failed", error: expect.stringMatching(/^HTTP 500.*expires/) }]);
  });

  it("keep the backoff when Retry-After asks for less", async () => {
    const { job, create, until } = await scenario({ handler: answer(429, { "retry-after": "1" }) });
    await create({ run_at: "1s" });
    await until(30 * SECOND);
    expect(job.requests).toHaveLength(2);
  });
});

describe("automatic retries beside release 2", () => {
  const timer = { key: "t", run_at: "1d" };

  it("are stored as 3, and give way to a number that release 2 writes", async () => {
    const { world, create, read } = await scenario();
    await create(timer);
    expect(await world.sql("select max_retries from tickless.schedules")).toEqual([{ max_retries: 3 }]);
    const seen = [];
    for (const written of [3, 5, 3]) {
      await world.sql(`update tickless.schedules set max_retries = ${written}`);
      seen.push((await read("t")).max_retries);
    }
    expect(seen).toEqual([null, 5, 3]);
  });

  it("leave its 3 alone through upserts and edits, until null is given", async () => {
    const { world, create, ok } = await scenario();
    const { id } = await create(timer);
    await world.sql("update tickless.schedules set automatic_retries = null");
    expect(await create(timer)).toMatchObject({ max_retries: 3 });
    await ok("PATCH", "/schedules/t", { label: "Trial" });
    expect(await create({ ...timer, run_at: "2d" })).toMatchObject({ max_retries: 3 });
    expect(await ok("PATCH", "/schedules/t", { max_retries: null })).toMatchObject({ max_retries: null });
    expect((await ok("GET", `/events?schedule_id=${id}`)).events[0].fields).toEqual(["max_retries"]);
  });

  it("leave its 3 alone when an upsert follows an import", async () => {
    const { create } = await scenario();
    await create({ ...timer, max_retries: 3, restored: true });
    expect(await create(timer)).toMatchObject({ max_retries: 3 });
  });

  it("leave its 3 alone through a sync, but reset a 3 that this release was given", async () => {
    const { world, job, read, ok } = await scenario();
    const sync = (policy) =>
      ok("PUT", "/apps/shop", {
        url: job.url,
        secret: job.secret,
        workflows: [{ id: "w", schedule: { every: "1h", ...policy } }],
      });
    await sync({ max_retries: 3 });
    await sync({});
    expect(await read("wf_w")).toMatchObject({ max_retries: null });
    await world.sql("update tickless.schedules set automatic_retries = null");
    expect(await sync({})).toMatchObject({ unchanged: ["wf_w"] });
    expect(await read("wf_w")).toMatchObject({ max_retries: 3 });
  });
});
