import { describe, expect, it } from "vitest";
import { findGapBelow } from "../../src/calendar/gaps.js";
import { resolveCalendar } from "../../src/calendar/index.js";
import { DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

async function withQuota(quota: object, fields: object = { tenant_id: "acme" }) {
  const stage = await scenario({ ticks: false });
  const permissions = ["schedules:read", "schedules:write"];
  const { key } = await stage.ok("POST", "/keys", { name: "tenant", permissions, quota, ...fields });
  const call = (method: string, path: string, body?: object) => stage.world.api(method, path, body, { key });
  /** The status, or the name of the quota that refused. */
  const outcome = async (method: string, path: string, body?: object) => {
    const { status, body: answer } = await call(method, path, body);
    return status === 403 && answer.code === "quota_exceeded" ? /m(ax|in)_\w+/.exec(answer.detail)?.[0] : status;
  };
  const item = (timing: object) => ({ workflow_id: "job", timezone: "UTC", ...timing });
  return { ...stage, key, call, outcome, item, post: (timing: object) => outcome("POST", "/schedules", item(timing)) };
}

describe("a key's quota", () => {
  it("bounds the manual runs, backfills and retries that are open at once", async () => {
    const { world, ok, job, create, call, outcome, until } = await withQuota({ max_schedules: 3 });
    job.respond(() => new Response(null, { status: 410 }));
    const { id } = await create({ cron: "0 * * * *", tenant_id: "acme" });
    const backfill = (hours) =>
      outcome("POST", `/schedules/${id}/backfill`, { from: isoAt(-hours * HOUR), to: isoAt(-HOUR) });
    const trigger = () => outcome("POST", `/schedules/${id}/trigger`);
    expect([await backfill(4), await backfill(2)]).toEqual(["max_schedules", 202]);
    const racing = await world.run(Promise.all([trigger(), trigger(), trigger()]));
    expect(racing.toSorted()).toEqual([202, "max_schedules", "max_schedules"]);
    await ok("POST", `/schedules/${id}/trigger`);
    await until(10 * SECOND);

    const retryAll = () => call("POST", "/executions/retry", { filter: { workflow_id: "job" } });
    expect((await retryAll()).body).toEqual({ count: 3, more: true });
    expect((await retryAll()).body.code).toBe("quota_exceeded");
    const [failed] = (await ok("GET", "/executions?status=failed")).executions;
    expect(await outcome("POST", `/executions/${failed.id}/retry`)).toBe("max_schedules");
  });

  it("spaces out the key's own triggers and backfills of a schedule", async () => {
    const { world, ok, create, outcome, until } = await withQuota({ min_interval_secs: 60 });
    const [{ id }, other] = [
      await create({ cron: "0 * * * *", tenant_id: "acme" }),
      await create({ run_at: "1d", tenant_id: "acme" }),
    ];
    const trigger = (schedule = id) => outcome("POST", `/schedules/${schedule}/trigger`);
    await ok("POST", `/schedules/${id}/trigger`);
    expect((await world.run(Promise.all([trigger(), trigger()]))).toSorted()).toEqual([202, "min_interval_secs"]);
    const range = { from: isoAt(-2 * HOUR), to: isoAt(-HOUR) };
    expect([await outcome("POST", `/schedules/${id}/backfill`, range), await trigger(other.id)]).toEqual([
      "min_interval_secs",
      202,
    ]);
    await until(MINUTE + SECOND);
    expect(await trigger()).toBe(202);
  });

  it("spaces out the runs of the key's snoozes too, and lets it change one that has not run", async () => {
    const { ok, job, create, outcome, until } = await withQuota({ min_interval_secs: 60 });
    await create({ key: "k", cron: "0 * * * *", tenant_id: "acme" });
    const snooze = (until) => outcome("POST", "/schedules/k/snooze", { until });
    await ok("POST", "/schedules/k/trigger");
    await until(2 * SECOND);
    expect([await snooze("30s"), await snooze("2s")]).toEqual([200, 200]);
    await until(6 * SECOND);
    expect(job.requests).toHaveLength(2);
    const refused = "min_interval_secs";
    expect([await snooze("2s"), await snooze("60s"), await snooze("2s")]).toEqual([refused, 200, refused]);
    expect(await outcome("POST", "/schedules/k/trigger")).toBe(refused);
  });

  it("measures the interval after days off have moved occurrences", async () => {
    const { ok, post } = await withQuota({ min_interval_secs: 3600 });
    await ok("PUT", "/calendars/office", {});
    expect(await post({ every: "3601s", calendar_id: "office", on_day_off: "next" })).toBe("min_interval_secs");
    expect(await post({ every: "3601s", calendar_id: "office" })).toBe(201);
    expect(await post({ every: "1h", calendar_id: "office", on_day_off: "next" })).toBe(201);
  });

  it("counts the live schedules of its scope, and lets an upsert pass", async () => {
    const { create, post, outcome, item } = await withQuota({ max_schedules: 2 });
    await create({ run_at: "1h", tenant_id: "other" });
    await create({ key: "failed", run_at: isoAt(-HOUR), if_past: "skip", tenant_id: "acme" });
    const batch = (...keys) =>
      outcome("POST", "/schedules/batch", { schedules: keys.map((key) => item({ key, run_at: "1h" })) });
    expect(await batch("a", "b", "c")).toBe("max_schedules");
    expect([await post({ key: "a", run_at: "1h", paused: true }), await batch("a", "b")]).toEqual([201, 201]);
    expect([await post({ run_at: "1h" }), await post({ key: "a", run_at: "2h" })]).toEqual(["max_schedules", 200]);
    expect(await outcome("POST", "/schedules/failed/resume")).toBe("max_schedules");
    expect([await outcome("POST", "/schedules/a/resume"), await outcome("DELETE", "/schedules/b")]).toEqual([200, 200]);
    expect(await outcome("POST", "/schedules/failed/resume")).toBe(200);
  });

  it("bounds priority and interval in a create and an edit, but not what the edit leaves alone", async () => {
    const { create, post, outcome } = await withQuota({ max_priority: 5, min_interval_secs: 60 });
    expect(await post({ cron: "* * * * * *" })).toBe("min_interval_secs");
    expect(await post({ run_at: "1s", priority: 1_000_000 })).toBe("max_priority");
    expect(await post({ key: "own", cron: "* * * * *", priority: 5 })).toBe(201);
    expect(await outcome("PATCH", "/schedules/own", { every: "59s" })).toBe("min_interval_secs");
    expect(await outcome("PATCH", "/schedules/own", { priority: 6 })).toBe("max_priority");
    await create({ key: "given", every: "10s", priority: 9, tenant_id: "acme" });
    expect(await outcome("PATCH", "/schedules/given", { label: "Mine", every: "10s", priority: 9 })).toBe(200);
  });

  it("holds in a sync, and at Mastra's door", async () => {
    const quota = { max_schedules: 1, min_interval_secs: 60, max_priority: 0 };
    const { job, call, outcome } = await withQuota(quota, {
      permissions: ["workflows:write", "schedules:write", "schedules:read"],
    });
    const sync = (...schedule) =>
      outcome("PUT", "/apps/shop", { url: job.url, secret: job.secret, workflows: [{ id: "w", schedule }] });
    const [a, b] = ["a", "b"].map((id) => ({ id, every: "1h" }));
    expect([await sync(a, b), await sync({ every: "1s" }), await sync({ ...a, priority: 1 })]).toEqual([
      "max_schedules",
      "min_interval_secs",
      "max_priority",
    ]);
    expect([await sync(a), await sync(b)]).toEqual([200, 200]);
    const { status, body } = await call("POST", "/api/schedules", {
      workflowId: "job",
      cron: "0 9 * * *",
      timezone: "UTC",
    });
    expect([status, JSON.stringify(body)]).toEqual([403, expect.stringContaining("max_schedules")]);
  });
});

it.each([
  [{ every: "90s" }, 90 * SECOND],
  [{ cron: "*/7 * * * *" }, 4 * MINUTE],
  [{ cron: "0,50 0,1 9 * * *" }, 10 * SECOND],
  [{ cron: "0 0,23 * * *" }, HOUR],
  [{ cron: "0 0,23 * * MON" }, 23 * HOUR],
  [{ cron: "30 2 * * *" }, DAY],
  [{ cron: "0 9 1,31 * *" }, DAY],
  [{ cron: "0 9 15 * *" }, 28 * DAY],
  [{ rrule: "DTSTART:20270305T090000\nRRULE:FREQ=WEEKLY;INTERVAL=2" }, 14 * DAY],
  [{ rrule: "DTSTART:20270305T090000\nRRULE:FREQ=WEEKLY\nRDATE:20270319T090005" }, 5 * SECOND],
])("the smallest gap of %j is %i ms, whatever the clocks do", (timing, gap) => {
  const calendar = resolveCalendar({ ...timing, timezone: "Europe/Berlin" }, { now: START });
  expect([findGapBelow(calendar, gap, START), findGapBelow(calendar, gap + 1, START)]).toEqual([null, gap]);
});
