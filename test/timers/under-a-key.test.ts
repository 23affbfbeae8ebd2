import { describe, expect, it } from "vitest";
import { answerAfter, beforeQuery, isScheduleWrite } from "../faults/support.js";
import { answer, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const codesOf = ({ warnings = [] }) => warnings.map(({ code }) => code);
const paramsSent = (job) => job.requests.map(({ json }) => json.data.params);

/** A one-off with the key `doc`, whose request has been on its way for a second of six. */
async function onItsWay(fields = {}) {
  const stage = await scenario({ ticks: false });
  stage.job.respond(answerAfter(stage.world, 6 * SECOND));
  const body = { key: "doc", run_at: "2s", params: { rev: 1 }, ...fields };
  await stage.create(body);
  await stage.until(3 * SECOND);
  return {
    ...stage,
    upsert: (changes) => stage.create({ ...body, ...changes }),
    patch: (changes) => stage.ok("PATCH", "/schedules/doc", changes),
  };
}

describe("a one-off whose request is on its way", () => {
  it.each([
    ["upsert", { params: { rev: 2 } }, 2, 5],
    ["upsert", { if_exists: "restart" }, 1, 5],
    ["upsert", { run_at: "4s" }, 1, 7],
    ["upsert", { run_at: isoAt(20 * SECOND), params: { rev: 2 } }, 2, 20],
    ["patch", { run_at: "2s", params: { rev: 2 } }, 2, 5],
    ["patch", { if_exists: "restart", params: { rev: 2 } }, 2, 5],
  ])("gets one further run from %s %j", async (door, changes, rev, second) => {
    const stage = await onItsWay();
    const saved = await stage[door](changes);
    expect([saved.id, saved.next_run_at, saved.warnings]).toEqual([1, isoAt(second * SECOND), undefined]);
    await stage.until(30 * SECOND);
    expect(stage.job.arrivals()).toEqual([2, second]);
    expect(paramsSent(stage.job)).toEqual([{ rev: 1 }, { rev }]);
    expect(await stage.read("doc")).toMatchObject({ status: "completed", run_count: 2 });
  });

  it.each([
    ["upsert", {}, {}, ["already_begun"]],
    ["upsert", {}, { priority: 5, timezone: "Asia/Tokyo" }, ["already_begun"]],
    ["upsert", { run_at: isoAt(2 * SECOND) }, { if_exists: "restart", if_past: "run" }, ["already_begun"]],
    ["upsert", { run_at: isoAt(2 * SECOND) }, { params: { rev: 2 } }, ["content_not_sent"]],
    ["patch", {}, { params: { rev: 2 } }, ["content_not_sent"]],
    ["patch", {}, { label: "x", jitter_secs: 1 }, []],
  ])("gets none from %s of %j with %j, and says so", async (door, fields, changes, codes) => {
    const stage = await onItsWay(fields);
    expect(codesOf(await stage[door](changes))).toEqual(codes);
    await stage.until(30 * SECOND);
    expect(paramsSent(stage.job)).toEqual([{ rev: 1 }]);
  });

  it("can be read and sent back", async () => {
    const { job, read, patch, until } = await onItsWay();
    await patch({ ...(await read("doc")), label: "Renamed" });
    await until(30 * SECOND);
    expect(job.arrivals()).toEqual([2]);
  });

  it("adds one run for many edits, with the last content", async () => {
    const { job, upsert, until } = await onItsWay();
    for (const rev of [2, 3, 4]) await upsert({ params: { rev } });
    await until(30 * SECOND);
    expect(paramsSent(job)).toEqual([{ rev: 1 }, { rev: 4 }]);
  });

  it("also gets it while it awaits a callback, and while paused", async () => {
    const { job, ok, create, callBack, until } = await scenario({
      handler: answer(202, { "tickless-status": "running" }),
    });
    await create({ key: "doc", run_at: "2s", params: 1 });
    await until(3 * SECOND);
    await callBack(job.requests[0], { status: "suspended" });
    await ok("POST", "/schedules/doc/pause");
    await create({ key: "doc", run_at: "2s", params: 2 });
    await callBack(job.requests[0], { status: "success" });
    await until(10 * SECOND);
    await ok("POST", "/schedules/doc/resume");
    await until(20 * SECOND);
    expect(paramsSent(job)).toEqual([1, 2]);
  });

  it("is noticed when it starts between the read and the write", async () => {
    const { world, job, create, until } = await scenario({ ticks: false });
    job.respond(answerAfter(world, 6 * SECOND));
    await create({ key: "doc", run_at: "2s", params: 1 });
    await until(1.5 * SECOND);
    beforeQuery(world, isScheduleWrite, () => world.sleep(SECOND));
    await create({ key: "doc", run_at: "2s", params: 2 });
    await until(30 * SECOND);
    expect(paramsSent(job)).toEqual([1, 2]);
  });

  it("gives way to the next second when a slow clock names the one that has run", async () => {
    const { job, upsert, until } = await onItsWay();
    await upsert({ run_at: isoAt(4 * SECOND), params: { rev: 2 } });
    await until(5 * SECOND);
    const saved = await upsert({ run_at: isoAt(2 * SECOND), if_past: "run", params: { rev: 3 } });
    expect(saved.description).toContain("00:00:03");
    await until(30 * SECOND);
    expect(paramsSent(job)).toEqual([{ rev: 1 }, { rev: 2 }, { rev: 3 }]);
  });
});

describe("a run that has begun", () => {
  it("keeps its content through its retries when the handler sets a later run", async () => {
    const { job, create, until } = await scenario({ ticks: false });
    job.respond(async () => {
      if (job.requests.length > 1) return new Response("ok");
      await create({ key: "poll", run_at: "40s", params: { n: 2 } });
      return new Response(null, { status: 500 });
    });
    await create({ key: "poll", run_at: "2s", params: { n: 1 } });
    await until(MINUTE);
    expect(paramsSent(job)).toEqual([{ n: 1 }, { n: 1 }, { n: 2 }]);
  });

  it("is mended by new content alone while its retry waits, until the timer is moved", async () => {
    const { job, create, until } = await scenario({ ticks: false, handler: answer(500) });
    const timer = { key: "doc", run_at: "2s", max_retries: 2 };
    await create({ ...timer, params: 1 });
    await until(5 * SECOND);
    expect(await create({ ...timer, params: 2 })).not.toHaveProperty("warnings");
    await until(20 * SECOND);
    await create({ ...timer, run_at: "40s", params: 2 });
    await create({ ...timer, run_at: "40s", params: 3 });
    await until(61 * SECOND);
    expect(paramsSent(job)).toEqual([1, 2, 3]);
  });

  it("keeps it in a recurring schedule whose timing changes with its content", async () => {
    const { job, ok, create, until } = await scenario({ ticks: false, handler: answer(500) });
    const { id } = await create({ cron: "2 * * * * *", params: 1 });
    await until(5 * SECOND);
    job.respond(answer(200));
    await ok("PATCH", `/schedules/${id}`, { cron: "30 * * * * *", params: 2 });
    await until(40 * SECOND);
    expect(paramsSent(job)).toEqual([1, 1, 2]);
  });
});

describe("if_exists", () => {
  it("restart counts an interval and its bounds from now, and leaves a cron as it is", async () => {
    const { create, until } = await scenario({ ticks: false });
    const [interval, cron] = [
      { key: "a", every: "1h", end_at: "1h" },
      { key: "b", cron: "@daily" },
    ];
    const [, before] = [await create(interval), await create(cron)];
    await until(10 * SECOND);
    expect((await create(interval)).next_run_at).toBe(isoAt(HOUR));
    expect((await create({ ...interval, if_exists: "restart" })).next_run_at).toBe(isoAt(HOUR + 10 * SECOND));
    expect(await create({ ...cron, if_exists: "restart" })).toEqual(before);
  });

  it("keep finds the key in its own scope only, and not once it is cancelled", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const keep = async (fields) => {
      const body = { workflow_id: "job", key: "k", if_exists: "keep", run_at: isoAt(-HOUR), if_past: "skip" };
      return (await world.api("POST", "/schedules", { ...body, ...fields })).status;
    };
    const scopes = [{}, { tenant_id: "t" }, { user_id: "u" }, { tenant_id: "t", user_id: "u" }, { workspace_id: "w" }];
    for (const scope of scopes) expect([await keep(scope), await keep(scope)]).toEqual([201, 200]);
    expect(await keep({ key: "live", run_at: "1h" })).toBe(201);
    await ok("DELETE", "/schedules/live");
    expect(await keep({ key: "live", run_at: "1h" })).toBe(201);
  });

  it("keep yields to a rival that was created and finished between its read and its write", async () => {
    const { world, ok, create } = await scenario({ ticks: false });
    await create({ key: "rival", run_at: isoAt(-HOUR), if_past: "skip" });
    beforeQuery(world, isScheduleWrite, () => world.sql("update tickless.schedules set key = 'k'"));
    expect(await create({ key: "k", run_at: "1h", if_exists: "keep" })).toMatchObject({ id: 1, status: "failed" });
    expect((await ok("GET", "/schedules")).total).toBe(1);
  });

  it("is refused without a key, and takes no keep in a PATCH", async () => {
    const { world, create } = await scenario({ ticks: false });
    for (const if_exists of ["keep", "restart", "update"]) {
      const { status, body } = await world.api("POST", "/schedules", { workflow_id: "job", run_at: "1h", if_exists });
      expect([status, body.field]).toEqual([400, "if_exists"]);
    }
    expect((await create({ run_at: "1h", if_exists: "" })).id).toBe(1);
    expect((await world.api("PATCH", "/schedules/1", { if_exists: "keep" })).body.field).toBe("if_exists");
  });
});

describe("if_past", () => {
  it("runs or records a time that has passed, on a create and in a PATCH", async () => {
    const { job, ok, create, until, history } = await scenario({ ticks: false });
    const past = { run_at: isoAt(-HOUR), expires_after_secs: 5 };
    for (const if_past of ["run", "skip"]) {
      await create({ ...past, if_past, params: "created" });
      const { id } = await create({ run_at: "20s", params: "patched" });
      await ok("PATCH", `/schedules/${id}`, { ...past, if_past });
    }
    await until(30 * SECOND);
    expect(paramsSent(job).sort()).toEqual(["created", "patched"]);
    expect(job.arrivals()).toEqual([1, 1]);
    for (const id of [3, 4])
      expect(await history(id)).toMatchObject([{ status: "missed", scheduled_for: past.run_at }]);
  });

  it("refuses by default, and is no way to make a rule that has ended", async () => {
    const { world } = await scenario({ ticks: false });
    for (const fields of [{ run_at: isoAt(-HOUR) }, { every: "1h", end_at: isoAt(-HOUR), if_past: "run" }]) {
      expect((await world.api("POST", "/schedules", { workflow_id: "job", ...fields })).body.code).toBe("time_in_past");
    }
  });

  it("waits for the allowed hours", async () => {
    const { create } = await scenario({ ticks: false });
    const late = await create({ run_at: isoAt(-10 * HOUR), if_past: "run", allowed_hours: "08:00-20:00" });
    expect(late.next_run_at).toBe(isoAt(8 * HOUR));
  });
});

it("a traceparent follows a one-off through a pause and a move, and a manual run, but not a rule", async () => {
  const { job, ok, until } = await scenario({ ticks: false });
  const traceId = (digit: string) => digit.repeat(32);
  const traced = (digit: string) => ({ headers: { traceparent: `00-${traceId(digit)}-00f067aa0ba902b7-01` } });
  await ok("POST", "/schedules", { workflow_id: "job", run_at: "5s" }, traced("a"));
  await ok("POST", "/schedules/1/pause");
  await ok("POST", "/schedules/1/resume");
  await ok("POST", "/schedules", { workflow_id: "job", run_at: "1h" }, traced("a"));
  await ok("PATCH", "/schedules/2", { run_at: "6s" }, traced("b"));
  await ok("POST", "/schedules", { workflow_id: "job", every: "7s" }, traced("a"));
  await ok("POST", "/schedules/3/trigger", {}, traced("c"));
  await until(8 * SECOND);
  const traces = job.requests.map(({ headers }) => headers.traceparent?.split("-")[1]);
  expect(traces).toEqual([traceId("c"), traceId("a"), traceId("b"), undefined]);
});
