import { describe, expect, it } from "vitest";
import { Execution, ExecutionPage } from "../../src/contract/executions.js";
import { Schedule } from "../../src/contract/schedules.js";
import { Metrics } from "../../src/contract/status.js";
import { answer, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

describe("creating", () => {
  it("answers with defaults, the timing as given, and the documented shape", async () => {
    const { create } = await scenario();
    const schedule = await create({
      cron: " 0 9 * * mon ",
      timezone: " asia/shanghai",
      overlap: " SKIP ",
      user_id: 42,
    });
    expect(Schedule.strict().parse(schedule)).toMatchObject({
      id: 1,
      status: "pending",
      cron: " 0 9 * * mon ",
      timezone: "Asia/Shanghai",
      next_run_at: isoAt(HOUR),
      description: expect.stringContaining("Monday"),
      overlap: "skip",
      user_id: "42",
      params: {},
      priority: 0,
      max_retries: null,
      retry_delay_secs: 10,
      catch_up: "latest",
      last_execution: null,
    });
  });

  it("finds or creates the workflow for a url", async () => {
    const { world, ok, job } = await scenario();
    const at = (url: string) => ok("POST", "/schedules", { url, run_at: "1h" });
    expect((await at(job.url)).workflow_id).toBe("job");
    const { workflow_id } = await at("https://new.example.com/hook");
    expect((await at(" HTTPS://NEW.example.com/hook#x")).workflow_id).toBe(workflow_id);
    await ok("PATCH", `/workflows/${workflow_id}`, { url: "https://moved.example.com/" });
    expect((await at("https://new.example.com/hook")).workflow_id).not.toBe(workflow_id);
    await world.api("POST", "/schedules", { url: "https://unused.example.com/", cron: "never" });
    expect((await ok("GET", "/workflows")).total).toBe(3);
  });

  it("stores a batch in order, or none of it", async () => {
    const { world, ok, createMany } = await scenario();
    const good = { workflow_id: "job", run_at: "1h" };
    const refused = await world.api("POST", "/schedules/batch", { schedules: [good, { ...good, run_at: "1 parsec" }] });
    expect(refused.body).toMatchObject({ status: 400, field: "schedules[1].run_at" });
    expect((await ok("GET", "/schedules")).total).toBe(0);
    const created = await createMany(3, (index) => ({ ...good, key: "cba"[index] }));
    expect(created.map(({ id, key }) => `${id}${key}`)).toEqual(["1c", "2b", "3a"]);
  });

  it("previews without storing", async () => {
    const { world, ok } = await scenario();
    world.calls.length = 0;
    const timing = { cron: "30 2 * * *", timezone: "America/New_York", after: "2027-03-13 07:00", count: 2 };
    expect((await ok("POST", "/schedules/preview", timing)).next).toEqual([
      "2027-03-14T07:30:00.000Z",
      "2027-03-15T06:30:00.000Z",
    ]);
    expect((await ok("POST", "/schedules/preview", { every: "90m" })).next).toHaveLength(5);
    expect((await ok("POST", "/schedules/preview", { run_at: "45s" })).next).toEqual([isoAt(45 * SECOND)]);
    expect((await ok("POST", "/schedules/preview", { run_at: isoAt(HOUR), after: isoAt(2 * HOUR) })).next).toEqual([]);
    expect(world.calls).toEqual([]);
  });
});

describe("keys", () => {
  it("changes nothing for the same body, and replaces the settings for another", async () => {
    const { world, ok, until } = await scenario();
    const body = { workflow_id: "job", key: "tea/time?", run_at: "30m", label: "Tea", params: { a: 1, b: 2 } };
    const first = await world.api("POST", "/schedules", body);
    await until(MINUTE);
    const again = await world.api("POST", "/schedules", { ...body, params: { b: 2, a: 1 } });
    expect([first.status, again.status, again.body]).toEqual([201, 200, first.body]);

    await ok("POST", `/schedules/${encodeURIComponent(body.key)}/pause`);
    const replaced = await ok("POST", "/schedules", { workflow_id: "job", key: body.key, run_at: "1h" });
    expect(replaced).toMatchObject({ id: first.body.id, status: "paused", label: null, params: {}, run_at: "1h" });
  });

  it("is freed by a cancel, and unique only within a scope", async () => {
    const { world, ok, create, read } = await scenario();
    const first = await create({ key: "daily", cron: "@daily", tenant_id: "a" });
    await ok("DELETE", "/schedules/daily");
    const second = await create({ key: "daily", cron: "@daily", tenant_id: "a" });
    expect([second.id, (await read("daily")).id]).toEqual([first.id + 1, second.id]);

    const other = await create({ key: "daily", cron: "@daily", tenant_id: "b" });
    expect((await world.api("GET", "/schedules/daily")).body).toMatchObject({ status: 409, code: "ambiguous_key" });
    expect((await read("daily?tenant_id=a")).id).toBe(second.id);
    expect((await world.api("PATCH", `/schedules/${other.id}`, { tenant_id: "a" })).body).toMatchObject({
      status: 409,
      field: "key",
    });
  });
});

describe("updating", () => {
  it.each([{ run_at: "30m" }, { every: "90m" }, { frequency: "daily" }, { cron: "@hourly" }])(
    "keeps the next fire of %o when what was read is sent back with a new label",
    async (timing) => {
      const { ok, create, until } = await scenario();
      const before = await create({ ...timing, params: { a: 1 } });
      await until(7 * MINUTE);
      const after = await ok("PATCH", `/schedules/${before.id}`, { ...before, label: "New" });
      expect(after).toEqual({ ...before, label: "New", updated_at: isoAt(7 * MINUTE) });
    },
  );

  it.each([
    [{ cron: "@daily" }, { run_at: "10m" }, 10 * MINUTE],
    [{ run_at: "10m" }, { cron: "0 5 * * *" }, 5 * HOUR],
    [{ frequency: "daily", run_at: "08:00" }, { run_at: "09:00" }, 9 * HOUR],
    [{ frequency: "daily", run_at: "08:20" }, { frequency: "hourly" }, 20 * MINUTE],
    [{ frequency: "custom", custom_cron: "@daily" }, { custom_cron: "0 3 * * *" }, 3 * HOUR],
    [{ cron: "0 12 * * *" }, { timezone: "Asia/Tokyo" }, 3 * HOUR],
    [{ cron: "@hourly" }, { every: "7m" }, 7 * MINUTE],
    [{ cron: "@hourly" }, { cron: "CRON_TZ=Europe/Berlin 0 9 * * *" }, 8 * HOUR],
  ])("from %o to %o recomputes the next fire", async (timing, change, nextAt) => {
    const { ok, create } = await scenario();
    const { id } = await create(timing);
    expect((await ok("PATCH", `/schedules/${id}`, change)).next_run_at).toBe(isoAt(nextAt));
  });

  it("fires at the new time only, with the new content; null restores a default", async () => {
    const { ok, job, create, until } = await scenario();
    const { id } = await create({ run_at: "10s", task_text: "old", priority: 4, label: "Kept" });
    const changed = await ok("PATCH", `/schedules/${id}`, { run_at: "20s", task_text: "new", priority: null });
    expect(changed).toMatchObject({ priority: 0, label: "Kept" });
    await until(MINUTE);
    expect([job.arrivals(), job.requests[0].json.data.task_text]).toEqual([[20], "new"]);
  });

  it.each(["jitter", "a held workflow"])(
    "fires a one-off once when it is postponed while %s delays it",
    async (cause) => {
      const { ok, job, create, until, statuses } = await scenario();
      if (cause !== "jitter") await ok("POST", "/workflows/job/pause");
      const { id } = await create({ run_at: "10s", jitter_secs: cause === "jitter" ? 200 : 0 });
      await until(20 * SECOND);
      await ok("PATCH", `/schedules/${id}`, { run_at: "3m" });
      await ok("POST", "/workflows/job/resume");
      await until(8 * MINUTE);
      expect(job.requests.map(({ json }) => json.data.scheduled_for)).toEqual([isoAt(200 * SECOND)]);
      expect(await statuses(id)).toEqual(["cancelled", "success"]);
    },
  );

  it("gives a one-off that waits for a retry its new time, whatever max_runs says", async () => {
    const { ok, create, until } = await scenario({ handler: answer(500) });
    const { id } = await create({ run_at: "5s", max_runs: 1, retry_delay_secs: 60 });
    await until(10 * SECOND);
    expect((await ok("PATCH", `/schedules/${id}`, { run_at: "3m" })).next_run_at).toBe(isoAt(190 * SECOND));
  });

  it("goes on after an edit in the middle of a fire", async () => {
    const { ok, job, create, until } = await scenario();
    const { id } = await create({ cron: "*/10 * * * * *" });
    job.respond(async () => Response.json(await ok("PATCH", `/schedules/${id}`, { label: `${job.requests.length}` })));
    await until(35 * SECOND);
    expect(job.arrivals()).toEqual([10, 20, 30]);
  });

  it("keeps a due execution through an edit, and records what came after it", async () => {
    const { world, ok, create, until, history } = await scenario();
    const { id } = await create({ cron: "*/10 * * * * *" });
    const restore = world.intercept("wake", async () => new Response());
    await until(35 * SECOND);
    await ok("PATCH", `/schedules/${id}`, { cron: "@daily" });
    restore();
    await until(2 * MINUTE);
    expect(await history(id)).toMatchObject([
      { status: "success", scheduled_for: isoAt(10 * SECOND) },
      { status: "missed", scheduled_for: isoAt(20 * SECOND), missed_count: 2 },
    ]);
  });
});

describe("stopping", () => {
  it("pauses and resumes idempotently, with no backlog", async () => {
    const { ok, job, create, until } = await scenario();
    const { id } = await create({ cron: "*/10 * * * * *" });
    await until(15 * SECOND);
    const paused = await ok("POST", `/schedules/${id}/pause`);
    expect(paused).toMatchObject({ status: "paused", next_run_at: null });
    await until(42 * SECOND);
    expect(await ok("POST", `/schedules/${id}/pause`)).toEqual(paused);
    expect(await ok("POST", `/schedules/${id}/trigger`)).toMatchObject({ trigger: "manual", status: "pending" });
    await until(45 * SECOND);
    const resumed = await ok("POST", `/schedules/${id}/resume`);
    expect(await ok("POST", `/schedules/${id}/resume`)).toEqual(resumed);
    await until(55 * SECOND);
    expect(job.arrivals()).toEqual([10, 43, 50]);
  });

  it.each([
    ["POST", "/pause", "pending"],
    ["DELETE", "", "cancelled"],
  ])("%s %s stops waiting retries, and those of a request in flight", async (method, path, status) => {
    const { world, ok, job, create, until, statuses } = await scenario();
    job.respond(() => world.sleep(4 * SECOND).then(answer(500)));
    const { id } = await create({ cron: "*/10 * * * * *", retry_delay_secs: 30 });
    await until(21 * SECOND);
    await ok(method, `/schedules/${id}${path}`);
    await until(3 * MINUTE);
    expect([job.arrivals(), await statuses(id)]).toEqual([
      [10, 20],
      [status, status],
    ]);
  });

  it("fires a past one-off on resume, under its old id if it has one", async () => {
    const { ok, job, create, until, read, history } = await scenario({ handler: answer(500) });
    const untried = await create({ run_at: "5s", paused: true, expires_after_secs: 5 });
    const tried = await create({ run_at: "5s", retry_delay_secs: 300 });
    const failed = await create({ run_at: "5s", max_retries: 0 });
    await until(10 * SECOND);
    await ok("POST", `/schedules/${tried.id}/pause`);
    await until(10 * MINUTE);
    job.respond(answer(200));
    for (const { id } of [untried, tried, failed]) await ok("POST", `/schedules/${id}/resume`);
    await until(11 * MINUTE);
    expect(job.arrivals()).toEqual([5, 5, 601, 601, 601]);
    for (const { id } of [untried, tried, failed]) {
      expect([(await read(id)).status, (await history(id)).length]).toEqual(["completed", 1]);
    }
  });

  it("completes a one-off that succeeds while it is being paused", async () => {
    const { ok, job, create, until, read } = await scenario();
    const { id } = await create({ run_at: "5s" });
    job.respond(async () => Response.json(await ok("POST", `/schedules/${id}/pause`)));
    await until(10 * SECOND);
    expect((await read(id)).status).toBe("completed");
  });

  it("keeps a cancelled schedule readable and final, until a hard delete", async () => {
    const { world, ok, create, until, history } = await scenario();
    const { id } = await create({ cron: "*/10 * * * * *" });
    await until(15 * SECOND);
    for (const _ of [1, 2]) expect((await ok("DELETE", `/schedules/${id}`)).status).toBe("cancelled");
    for (const action of ["pause", "resume", "trigger"]) {
      expect((await world.api("POST", `/schedules/${id}/${action}`)).status).toBe(409);
    }
    expect((await world.api("PATCH", `/schedules/${id}`, { label: "x" })).status).toBe(409);
    const [execution] = await history(id);
    expect((await world.api("DELETE", `/schedules/${id}/hard`)).status).toBe(204);
    for (const path of [`/schedules/${id}`, `/executions/${execution.id}`]) {
      expect((await world.api("GET", path)).status).toBe(404);
    }
  });
});

describe("lists and metrics", () => {
  async function oneOfEachStatus() {
    const stage = await scenario();
    const { ok, create, addWorkflow, until } = stage;
    await addWorkflow("broken", {}, answer(410));
    await addWorkflow("long", {}, answer(202, { "tickless-status": "running" }));
    await create({ label: "pending 100%_", cron: "@daily" });
    await create({ label: "running", run_at: "1s", workflow_id: "long" });
    await create({ label: "paused Ärger", key: "Nightly", cron: "@daily", paused: true });
    await create({ label: "completed", run_at: "2s", workspace_id: "w" });
    await create({ label: "failed", run_at: "3s", workflow_id: "broken" });
    await ok("DELETE", `/schedules/${(await create({ label: "cancelled", run_at: "1h" })).id}`);
    await until(10 * SECOND);
    return stage;
  }

  it("filters and pages schedules, newest first", async () => {
    const { ok } = await oneOfEachStatus();
    const ids = async (query: string) => (await ok("GET", `/schedules?${query}`)).schedules.map(({ id }) => id);
    for (const [index, status] of ["pending", "running", "paused", "completed", "failed", "cancelled"].entries()) {
      expect(await ids(`status=${status}`)).toEqual([index + 1]);
    }
    expect(await ids("status=&q=")).toEqual([6, 5, 4, 3, 2, 1]);
    expect(await ids("workflow_id=broken")).toEqual([5]);
    expect(await ids("workspace_id=w")).toEqual([4]);
    expect([await ids("q=NIGHT"), await ids("q=äRG"), await ids("q=%25_"), await ids("q=')--")]).toEqual([
      [3],
      [3],
      [1],
      [],
    ]);
    expect(await ok("GET", "/schedules/?limit=2&offset=1")).toMatchObject({
      schedules: [{ id: 5 }, { id: 4 }],
      total: 6,
    });
    expect(await ok("GET", "/schedules?offset=99")).toEqual({ schedules: [], total: 6, next_cursor: null });
  });

  it("filters and pages executions, without those still to come", async () => {
    const { ok } = await oneOfEachStatus();
    const of = async (query: string) =>
      ExecutionPage.parse(await ok("GET", `/executions?${query}`)).executions.map(({ schedule_id }) => schedule_id);
    expect(await of("")).toEqual([5, 4, 2]);
    expect([await of("status=failed"), await of("workflow_id=long"), await of("q=complete")]).toEqual([[5], [2], [4]]);
    expect(await of(`from=2027-03-01T08:00:02+08:00&to=${isoAt(2 * SECOND)}`)).toEqual([4]);
    expect(await of("limit=1&offset=1")).toEqual([4]);
    expect(await ok("GET", "/executions?offset=2147483647")).toEqual({ executions: [], total: 3, next_cursor: null });
    const [newest] = (await ok("GET", "/executions")).executions;
    expect(Execution.strict().parse(await ok("GET", `/executions/${newest.id}`))).toEqual(newest);
  });

  it("ends a page early rather than exhaust the host's memory", async () => {
    const { ok, create } = await scenario();
    for (let count = 0; count < 15; count++) await create({ run_at: "1h", task_text: "x".repeat(260_000) });
    const { schedules, total } = await ok("GET", "/schedules");
    expect([schedules.length, total]).toEqual([13, 15]);
  });

  it("counts statuses, outcomes, lateness and what is overdue", async () => {
    const { world, ok, create, until } = await oneOfEachStatus();
    await create({ run_at: "5s" });
    const restore = world.intercept("wake", async () => new Response());
    await until(70 * SECOND);
    restore();
    expect(Metrics.strict().parse(await ok("GET", "/schedules/metrics"))).toMatchObject({
      by_status: { pending: 1, running: 1, paused: 1, completed: 2, failed: 1, cancelled: 1 },
      outcomes: { success: 2, failed: 1 },
      lateness_ms: { p50: 0, max: 45_000 },
      overdue: 0,
      last_tick_at: isoAt(MINUTE),
    });

    const stalled = await world.sql(
      "update tickless.executions set scheduled_for = $1, due_at = $1 where status = 'pending' returning id",
      [isoAt(-HOUR)],
    );
    expect([stalled.length, (await ok("GET", "/schedules/metrics")).overdue]).toEqual([1, 1]);
  });
});
