import { describe, expect, it } from "vitest";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const occurrences = (job) => job.requests.map(({ json }) => json.data.scheduled_for);
const minutes = (...counts: number[]) => counts.map((count) => isoAt(count * MINUTE));

describe("catching up after an outage", () => {
  async function afterOutage(fields: object) {
    const stage = await scenario();
    const { id } = await stage.create({ cron: "* * * * *", ...fields });
    const restore = stage.outage();
    await stage.until(5.5 * MINUTE);
    restore();
    await stage.until(6.5 * MINUTE);
    return { ...stage, id };
  }

  it("fires the latest, and records the rest as one missed row", async () => {
    const { job, id, history } = await afterOutage({});
    expect(occurrences(job)).toEqual(minutes(6));
    expect(await history(id)).toMatchObject([
      { status: "missed", missed_count: 5, missed_until: isoAt(5 * MINUTE), started_at: null, attempts: [] },
      { status: "success" },
    ]);
  });

  it("fires all in order", async () => {
    const { job } = await afterOutage({ catch_up: "all" });
    expect(occurrences(job)).toEqual(minutes(1, 2, 3, 4, 5, 6));
  });

  it("misses what has expired", async () => {
    const { job, id, history } = await afterOutage({ catch_up: "all", expires_after_secs: 120 });
    expect(occurrences(job)).toEqual(minutes(4, 5, 6));
    expect((await history(id))[0]).toMatchObject({ status: "missed", missed_count: 3 });
  });

  it("fires a lone overdue occurrence, and fails a one-off that has expired", async () => {
    const { job, create, outage, until, read } = await scenario();
    await create({ run_at: "10s", label: "late" });
    const expiring = await create({ run_at: "10s", expires_after_secs: 60 });
    const restore = outage();
    await until(10 * MINUTE);
    restore();
    await until(12 * MINUTE);
    expect(job.requests.map(({ json }) => json.data.label)).toEqual(["late"]);
    expect(await read(expiring.id)).toMatchObject({ status: "failed", last_execution: { status: "missed" } });
  });

  it("backfills part of a missed row, and keeps the rest on record", async () => {
    const { world, ok, job, id, history, until } = await afterOutage({});
    const [missed] = await history(id);
    expect((await world.api("POST", `/executions/${missed.id}/retry`)).body.detail).toMatch(/Backfill from/);
    const range = { from: isoAt(MINUTE), to: isoAt(2 * MINUTE) };
    expect(await ok("POST", `/schedules/${id}/backfill`, range)).toMatchObject({ count: 2 });
    await until(6.9 * MINUTE);
    expect(occurrences(job).sort()).toEqual(minutes(1, 2, 6));
    expect(await history(id)).toMatchObject([
      { id: missed.id, status: "success", trigger: "backfill", missed_count: null },
      { status: "success", trigger: "backfill" },
      { status: "missed", scheduled_for: isoAt(3 * MINUTE), missed_count: 3 },
      { status: "success", trigger: "schedule" },
    ]);
    const everything = { from: isoAt(SECOND), to: isoAt(6.9 * MINUTE) };
    expect(await ok("POST", `/schedules/${id}/backfill`, everything)).toMatchObject({ count: 3 });
  });

  it("leaves a missed row whole when the timing has changed since", async () => {
    const { ok, id, history } = await afterOutage({});
    await ok("PATCH", `/schedules/${id}`, { cron: "1,3 * * * *" });
    expect((await ok("POST", `/schedules/${id}/backfill`, { from: isoAt(0), to: isoAt(5 * MINUTE) })).count).toBe(1);
    expect((await history(id))[0]).toMatchObject({
      status: "missed",
      missed_count: 5,
      missed_until: isoAt(5 * MINUTE),
    });
  });

  it("runs every overdue occurrence in turn under queue", async () => {
    const { job } = await afterOutage({ catch_up: "all", overlap: "queue" });
    expect(occurrences(job)).toEqual(minutes(1, 2, 3, 4, 5, 6));
  });

  it("does not backfill past max_runs", async () => {
    const { ok, create, until } = await scenario();
    const { id } = await create({ cron: "* * * * *", max_runs: 2 });
    await until(5 * MINUTE);
    expect((await ok("POST", `/schedules/${id}/backfill`, { from: isoAt(MINUTE), to: isoAt(5 * MINUTE) })).count).toBe(
      0,
    );
  });

  it("splits a missed row around a backfill of its middle", async () => {
    const { ok, id, history } = await afterOutage({});
    const backfill = (from: number, to: number) =>
      ok("POST", `/schedules/${id}/backfill`, { from: isoAt(from * MINUTE), to: isoAt(to * MINUTE) });
    const missed = async () =>
      (await history(id))
        .filter(({ status }) => status === "missed")
        .map((row) => [row.scheduled_for, row.missed_until, row.missed_count]);
    await backfill(3, 3);
    expect(await missed()).toEqual([
      [...minutes(1, 2), 2],
      [...minutes(4, 5), 2],
    ]);
    await backfill(1, 2);
    await backfill(5, 6);
    expect(await missed()).toEqual([[...minutes(4, 4), 1]]);
  });

  it.each([
    [{ from: isoAt(-31 * DAY), to: isoAt(0) }, "from"],
    [{ from: isoAt(0), to: isoAt(HOUR) }, "to"],
    [{ from: isoAt(-DAY), to: isoAt(0) }, "to"],
    [{ from: isoAt(0), to: isoAt(-HOUR) }, "to"],
  ])("refuses the backfill %o", async (range, field) => {
    const { world, create, history } = await scenario();
    const { id } = await create({ cron: "* * * * *" });
    expect((await world.api("POST", `/schedules/${id}/backfill`, range)).body).toMatchObject({ status: 400, field });
    expect(await history(id)).toEqual([]);
  });
});

describe("overlap", () => {
  async function slowJob(fields: object, takesMs: number) {
    const stage = await scenario();
    stage.job.respond(() => stage.world.sleep(takesMs).then(() => new Response()));
    return { ...stage, ...(await stage.create(fields)) };
  }

  it("skips while an earlier execution runs", async () => {
    const { job, id, until, statuses } = await slowJob({ cron: "*/10 * * * * *", overlap: "skip" }, 25 * SECOND);
    await until(45 * SECOND);
    expect(job.arrivals()).toEqual([10, 40]);
    expect(await statuses(id)).toEqual(["success", "skipped", "skipped", "running"]);
  });

  it("skips while an earlier execution waits for a retry, triggers too", async () => {
    const { ok, create, until, statuses } = await scenario({ handler: answer(500) });
    const { id } = await create({ cron: "*/10 * * * * *", overlap: "skip", retry_delay_secs: 60 });
    await until(12 * SECOND);
    await ok("POST", `/schedules/${id}/trigger`);
    await until(25 * SECOND);
    expect(await statuses(id)).toEqual(["pending", "skipped", "skipped"]);
  });

  it("queues in order, one at a time", async () => {
    const { job, id, until, history } = await slowJob({ cron: "*/10 * * * * *", overlap: "queue" }, 25 * SECOND);
    await until(61 * SECOND);
    expect(job.arrivals()).toEqual([10, 35, 60]);
    expect(occurrences(job)).toEqual([10, 20, 30].map((second) => isoAt(second * SECOND)));
    expect((await history(id))[3]).toMatchObject({ status: "pending", waiting_for: "overlap" });
  });

  it("releases the queue when overlap is allowed again", async () => {
    const { ok, job, id, until } = await slowJob({ cron: "*/5 * * * * *", overlap: "queue", max_runs: 3 }, 25 * SECOND);
    await until(16 * SECOND);
    await ok("PATCH", `/schedules/${id}`, { overlap: "allow" });
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual([5, 17, 17]);
  });

  it("lets the rows of one backfill take turns under skip", async () => {
    const { ok, job, id, until } = await slowJob({ cron: "0 * * * *", overlap: "skip" }, 5 * SECOND);
    await ok("POST", `/schedules/${id}/backfill`, { from: isoAt(-3 * HOUR), to: isoAt(-HOUR) });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([1, 6, 11]);
    expect(occurrences(job)).toEqual(minutes(-180, -120, -60));
  });
});

describe("max_concurrency", () => {
  const running = answer(202, { "tickless-status": "running" });

  it("starts the next by priority as each place is freed", async () => {
    const { world, job, createMany, until } = await scenario({ workflow: { max_concurrency: 2 } });
    job.respond(() => world.sleep(10 * SECOND).then(() => new Response()));
    await createMany(5, (priority) => ({ run_at: "1s", priority, params: priority }));
    await until(MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([1, 1, 11, 11, 21]);
    expect(job.requests.map(({ json }) => json.data.params)).toEqual([4, 3, 2, 1, 0]);
  });

  it.each([
    ["a callback", ({ callBack }, request) => callBack(request, { status: "success" })],
    ["a suspension", ({ callBack }, request) => callBack(request, { status: "suspended" })],
    ["a cancel", ({ ok }, { json }) => ok("POST", `/executions/${json.data.execution_id}/cancel`)],
    ["a hard delete", ({ ok }, { json }) => ok("DELETE", `/schedules/${json.data.schedule_id}/hard`)],
    ["a higher cap", ({ ok }) => ok("PATCH", "/workflows/job", { max_concurrency: 2 })],
    ["no cap", ({ ok }) => ok("PATCH", "/workflows/job", { max_concurrency: null })],
  ])("has a place after %s", async (_name, free) => {
    const stage = await scenario({ workflow: { max_concurrency: 1 }, handler: running });
    await stage.createMany(2, { run_at: "1s" });
    await stage.until(10 * SECOND);
    await free(stage, stage.job.requests[0]);
    await stage.until(20 * SECOND);
    expect(stage.job.arrivals()).toEqual([1, 11]);
  });

  it("moves a waiting execution with its schedule to another workflow", async () => {
    const { ok, addWorkflow, createMany, until } = await scenario({
      workflow: { max_concurrency: 1 },
      handler: running,
    });
    const other = await addWorkflow("other");
    const [, waiting] = await createMany(2, { run_at: "1s" });
    await until(10 * SECOND);
    await ok("PATCH", `/schedules/${waiting.id}`, { workflow_id: "other" });
    await until(20 * SECOND);
    expect(other.arrivals()).toEqual([11]);
  });
});
