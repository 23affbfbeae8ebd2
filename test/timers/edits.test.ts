import { describe, expect, it } from "vitest";
import { beforeQuery, isScheduleWrite } from "../faults/support.js";
import { answer, HOUR, isoAt, MINUTE, moveToUnknownZone, SECOND, scenario } from "../support/scenario.js";

const codesOf = ({ warnings = [] }) => warnings.map(({ code }) => code);

describe("a request to stop", () => {
  it("is carried out as paused, together with an edit", async () => {
    const { job, ok, create, until } = await scenario({ ticks: false });
    await create({ key: "k", every: "5s" });
    const patch = (fields) => ok("PATCH", "/schedules/k", fields);
    expect(await patch({ paused: true, every: "3s" })).toMatchObject({ status: "paused", every: "3s" });
    await until(10 * SECOND);
    expect(await patch({ paused: false, every: "4s" })).toMatchObject({ next_run_at: isoAt(14 * SECOND) });
    await until(15 * SECOND);
    expect((await patch({ paused: true })).status).toBe("paused");
    await until(30 * SECOND);
    expect(job.arrivals()).toEqual([14]);
    expect((await patch({ paused: false })).status).toBe("pending");
  });
});

describe("max_runs", () => {
  it.each([{ max_runs: 100 }, { jitter_secs: 149 }, { end_at: "1d" }])(
    "an edit of %j misses no occurrence that waits out its jitter",
    async (edit) => {
      const { job, ok, create, until, statuses } = await scenario();
      const { id, next_run_at } = await create({ cron: "* * * * *", jitter_secs: 150 });
      expect(next_run_at).toBe(isoAt(153 * SECOND));
      await until(140 * SECOND);
      await ok("PATCH", `/schedules/${id}`, edit);
      await until(280 * SECOND);
      expect(job.requests.map(({ json }) => json.data.scheduled_for)).toEqual([1, 2, 3].map((n) => isoAt(n * MINUTE)));
      expect(await statuses(id)).not.toContain("missed");
    },
  );

  it("is not used up by held runs that are cancelled", async () => {
    const { job, ok, create, until, read, history } = await scenario({ ticks: false });
    await ok("POST", "/workflows/job/pause");
    const { id } = await create({ every: "5s", max_runs: 3 });
    await until(17 * SECOND);
    expect((await ok("POST", `/schedules/${id}/pause`)).run_count).toBe(3);
    for (const run of await history(id)) await ok("POST", `/executions/${run.id}/cancel`);
    await ok("POST", "/workflows/job/resume");
    await ok("POST", `/schedules/${id}/resume`);
    await until(MINUTE);
    expect(job.arrivals()).toEqual([20, 25, 30]);
    expect(await read(id)).toMatchObject({ status: "completed", run_count: 3 });
  });
});

it("failed runs that are retried wait for the regular run of a schedule that skips overlaps", async () => {
  const { job, ok, create, until, callBack, statuses } = await scenario({ ticks: false, handler: answer(500) });
  const { id } = await create({ every: "5s", end_at: "35s", overlap: "skip", max_retries: 0 });
  await until(31 * SECOND);
  job.respond(answer(202, { "tickless-status": "running" }));
  await until(36 * SECOND);
  job.respond(answer(200));
  expect((await ok("POST", "/executions/retry", { filter: { schedule_id: id } })).count).toBe(6);
  await until(40 * SECOND);
  expect(job.requests).toHaveLength(7);
  await callBack(job.requests[6], { status: "success" });
  await until(MINUTE);
  expect(await statuses(id)).toEqual(Array(7).fill("success"));
});

it("tags filter lists and bulk calls, which can be tried dry", async () => {
  const { world, ok, create, createMany } = await scenario({ ticks: false });
  const tags = ['a,"b"}', "NULL", "appointment:7"];
  await createMany(3, (index) => ({ run_at: "1h", tags: tags.slice(index) }));
  expect((await create({ run_at: "1h", tags: [" x ", "x"] })).tags).toEqual(["x"]);
  expect((await ok("PATCH", "/schedules/1", { label: "kept" })).tags).toEqual(tags);
  expect((await ok("GET", `/schedules?tag=${encodeURIComponent(tags[0])}`)).total).toBe(1);
  const bulk = (dry_run) => ok("POST", "/schedules/bulk", { action: "cancel", filter: { tag: "NULL" }, dry_run });
  expect([await bulk(true), await bulk(false), await bulk(true)].map(({ count }) => count)).toEqual([2, 2, 0]);
  expect((await ok("PATCH", "/schedules/4", { tags: null })).tags).toEqual([]);
  const exported = (await ok("GET", "/export/schedules")).schedules;
  expect(exported.map((schedule) => schedule.tags)).toEqual([["appointment:7"], []]);
  const tooMany = Array.from({ length: 11 }, (_, index) => `t${index}`);
  expect((await world.api("PATCH", "/schedules/4", { tags: tooMany })).body.field).toBe("tags");
});

it("a stored cron of another dialect only warns, in an upsert, a PATCH and a sync", async () => {
  const { world, ok, job, create } = await scenario({ ticks: false });
  const sync = (cron) =>
    ok("PUT", "/apps/shop", { url: job.url, secret: job.secret, workflows: [{ id: "w", schedule: { cron } }] });
  await create({ key: "k", cron: "0 12 * * * *" });
  await sync("0 12 * * * *");
  await world.sql(`update tickless.schedules set timing = timing || $1, calendar = calendar || $1`, [
    '{"cron": "0 12 * * ? *"}',
  ]);
  const cron = "0 12 * * ? *";
  const answers = [await create({ key: "k", cron }), await ok("PATCH", "/schedules/k", { cron }), await sync(cron)];
  expect(answers.map(codesOf)).toEqual(Array(3).fill(["cron_dialect"]));
  expect((await world.api("POST", "/schedules", { workflow_id: "job", timezone: "UTC", cron })).status).toBe(400);
});

it("a batch of upserts reads back none of the content that it replaces, and keeps at most a page", async () => {
  const { world, createMany } = await scenario({ ticks: false });
  const item = (index) => ({ workflow_id: "job", key: `k${index}`, run_at: "1h" });
  await createMany(14, (index) => ({ ...item(index), params: "x".repeat(250_000) }));
  const keep = (length) =>
    world.api("POST", "/schedules/batch", {
      schedules: Array.from({ length }, (_, index) => ({ ...item(index), if_exists: "keep" })),
    });
  expect((await keep(14)).body.code).toBe("too_large");
  expect((await keep(2)).body.schedules[1].params).toHaveLength(250_000);

  let bytesRead = 0;
  world.intercept("postgres", async (_call, proceed) => {
    const response = await proceed();
    bytesRead += (await response.clone().text()).length;
    return response;
  });
  const saved = await createMany(14, (index) => ({ ...item(index), params: { index } }));
  expect(saved[13]).toMatchObject({ id: 14, params: { index: 13 } });
  expect(bytesRead).toBeLessThan(100_000);
});

describe("a row that cannot be read", () => {
  const DAMAGE = [
    `calendar = '{"kind": "later"}'`,
    `calendar = 'null'`,
    `calendar = '[1]', timing = '7'`,
    `calendar = calendar || '{"timezone": "Mars/Olympus"}'`,
    `calendar = '{"kind": "once", "at": "soon"}'`,
    `calendar = '{"kind": "later"}', timing = '{"moon": "full"}'`,
    `timing = 'null'`,
    `content = 'not JSON'`,
  ];

  it.each(DAMAGE)("with %s can be listed, exported, stopped, mended and deleted", async (damage) => {
    const { world, job, ok, createMany, until, read } = await scenario({ ticks: false });
    const restore = world.down("wake");
    await createMany(4, { cron: "*/5 * * * * *" });
    await world.sql(`update tickless.schedules set ${damage} where id < 4`);
    await until(12 * SECOND);
    expect((await ok("GET", "/schedules")).total).toBe(4);
    expect((await ok("GET", "/export/schedules")).schedules).toHaveLength(4);
    await ok("PATCH", "/schedules/1", { label: "Still here", max_runs: 9 });
    expect((await ok("DELETE", "/schedules/2")).status).toBe("cancelled");
    await ok("DELETE", "/schedules/3/hard");
    expect((await ok("POST", "/schedules/bulk", { action: "pause", filter: { workflow_id: "job" } })).count).toBe(2);
    expect(
      (await world.api("POST", "/schedules/1/backfill", { from: isoAt(-HOUR), to: isoAt(-HOUR + 1) })).status,
    ).toBeLessThan(500);
    await ok("POST", "/schedules/1/pause");
    restore();
    await ok("PATCH", "/schedules/1", { every: "2s", timezone: "UTC", params: "mended", paused: false });
    await until(14 * SECOND);
    expect(job.requests.at(-1).json.data).toMatchObject({ schedule_id: 1, params: "mended" });
    expect(await read(1)).toMatchObject({ label: "Still here", next_run_at: isoAt(16 * SECOND) });
  });

  it.each([
    { cron: "0 9 * * *" },
    { rrule: "FREQ=DAILY" },
    { every: "1h" },
    { every: "1h", allowed_hours: "08:00-10:00" },
    { run_at: "3d" },
  ])("%j in a zone that this runtime does not know fails no other call, and is mended by a zone", async (timing) => {
    const { world, ok, createMany, read } = await scenario({ ticks: false });
    await createMany(2, { ...timing, timezone: "Europe/Berlin" });
    await ok("POST", "/schedules/1/skip");
    await world.sql(moveToUnknownZone(1));
    expect((await ok("GET", "/schedules")).total).toBe(2);
    expect((await ok("GET", "/export/schedules")).schedules).toHaveLength(2);
    expect((await ok("GET", "/occurrences")).occurrences.map(({ schedule_id }) => schedule_id)).toContain(2);
    await ok("PATCH", "/schedules/1", { label: "Still here" });
    for (const action of ["skip", "pause", "resume"]) {
      expect((await world.api("POST", `/schedules/1/${action}`)).status).toBeLessThan(500);
    }
    await ok("PATCH", "/schedules/1", { ...timing, timezone: "Europe/Paris" });
    expect((await read(1)).description).toContain("(Europe/Paris)");
  });

  it("resumes if its typed timing can be read anew, and otherwise names the fix", async () => {
    const { world, ok, createMany } = await scenario({ ticks: false });
    await createMany(4, { cron: "@hourly", paused: true });
    await world.sql(`update tickless.schedules set calendar = '{"kind": "later"}' where id < 4`);
    await world.sql(`update tickless.schedules set timing = timing || '{"moon": "full"}' where id = 2`);
    const resumed = await ok("POST", "/schedules/1/resume");
    expect([resumed.next_run_at, codesOf(resumed)]).toEqual([isoAt(HOUR), ["timing_read_anew"]]);
    const { status, body } = await world.api("POST", "/schedules/2/resume");
    expect([status, body.detail]).toEqual([409, expect.stringContaining("PATCH /schedules/:id")]);
    const bulk = await ok("POST", "/schedules/bulk", { action: "resume", filter: { status: "paused" }, all: true });
    expect([bulk.count, bulk.more, codesOf(bulk)]).toEqual([2, false, ["unreadable_timing", "timing_read_anew"]]);
  });
});

it.each([
  ["POST", "/schedules/1/pause"],
  ["DELETE", "/schedules/1"],
])("a stop by %s that a one-off's end overtakes still holds for its manual run", async (method, path) => {
  const { world, ok, job, create, until, statuses } = await scenario({
    handler: answer(202, { "tickless-status": "running" }),
  });
  await create({ run_at: "5s" });
  await until(6 * SECOND);
  await ok("POST", "/schedules/1/trigger");
  const callback = new URL(job.requests[0].json.data.callback_url).pathname;
  beforeQuery(world, isScheduleWrite, () => world.api("POST", callback, { status: "success" }, { key: null }));
  expect(await ok(method, path)).toMatchObject({ status: "completed" });
  await until(20 * SECOND);
  expect(await statuses(1)).toEqual(["success", "cancelled"]);
});
