import { describe, expect, it } from "vitest";
import { DAY, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

describe("a one-off whose time passes during a pause", () => {
  it("stays skipped", async () => {
    const { ok, job, create, until, statuses } = await scenario();
    const { id } = await create({ run_at: "10s" });
    await ok("POST", `/schedules/${id}/skip`);
    await ok("POST", `/schedules/${id}/pause`, { until: "30s" });
    await until(MINUTE);
    expect(job.requests).toEqual([]);
    expect(await statuses(id)).toEqual(["skipped"]);
  });

  it("stays missed after if_past: skip", async () => {
    const { ok, job, create, until, statuses } = await scenario();
    const { id } = await create({ key: "k", run_at: "1h" });
    await ok("POST", `/schedules/${id}/pause`);
    await create({ key: "k", run_at: isoAt(-MINUTE), if_past: "skip" });
    await ok("POST", `/schedules/${id}/resume`);
    await until(MINUTE);
    expect(job.requests).toEqual([]);
    expect(await statuses(id)).toEqual(["missed"]);
  });

  it("waits for a working day", async () => {
    const { ok, job, create, until, history } = await scenario({ start: isoAt(DAY - 20 * SECOND) });
    await ok("PUT", "/calendars/office", { holidays: [isoAt(DAY).slice(0, 10)] });
    const { id } = await create({ run_at: "10s", calendar_id: "office" });
    await ok("POST", `/schedules/${id}/pause`, { until: "30s" });
    await until(DAY + MINUTE);
    expect(job.requests).toEqual([]);
    expect(await history(id)).toMatchObject([{ status: "pending", next_attempt_at: isoAt(2 * DAY) }]);
  });
});

it("a key means its live schedule, though a later one has had it", async () => {
  const { ok, job, create, until } = await scenario();
  const { id } = await create({ key: "k", run_at: "1s" });
  await until(5 * SECOND);
  await ok("DELETE", `/schedules/${(await create({ key: "k", run_at: "1h" })).id}`);
  await ok("POST", `/schedules/${id}/snooze`, { until: "20s" });
  await ok("DELETE", "/schedules/k");
  await until(MINUTE);
  expect(job.arrivals()).toEqual([1]);
});

it("the dry run of a bulk pause leaves the Idempotency-Key unused", async () => {
  const { ok, job, create, until } = await scenario();
  await create({ every: "10s", tenant_id: "t" });
  const pause = (more, headers = { "idempotency-key": "one" }) =>
    ok("POST", "/schedules/bulk", { action: "pause", filter: { tenant_id: "t" }, ...more }, { headers });
  expect((await pause({ dry_run: true })).count).toBe(1);
  expect((await pause({})).count).toBe(1);
  expect((await pause({}, {})).count).toBe(0);
  await until(MINUTE);
  expect(job.requests).toEqual([]);
});

it("a scoped key reads its schedules' events by workflow", async () => {
  const { ok, create } = await scenario({ ticks: false });
  const { key } = await ok("POST", "/keys", { name: "t", permissions: ["schedules:read"], tenant_id: "t" });
  const { id } = await create({ run_at: "1h", tenant_id: "t" });
  await create({ run_at: "1h", tenant_id: "other" });
  expect((await ok("GET", "/events?workflow_id=job", undefined, { key })).events).toMatchObject([{ schedule_id: id }]);
});

it("a page ends early when its schedules' rules are large", async () => {
  const { world, ok, create } = await scenario({ ticks: false });
  const dates = Array.from({ length: 1000 }, (_, day) =>
    new Date(START + (day + 9) * DAY).toISOString().replace(/[-:]|\.000/g, ""),
  );
  await create({ rrule: ["RRULE:FREQ=DAILY", `EXDATE:${dates.join(",")}`], start_at: isoAt(DAY) });
  await world.sql(`insert into tickless.schedules (workflow_id, timing, calendar, content, priority, max_retries,
      retry_delay_secs, overlap, catch_up, jitter_secs, state, created_at, updated_at)
    select workflow_id, timing, calendar, content, 0, 0, 0, overlap, catch_up, 0, 'paused', created_at, updated_at
    from tickless.schedules, generate_series(1, 150)`);
  const { schedules, next_cursor } = await ok("GET", "/schedules?limit=500");
  expect(schedules.length).toBeLessThan(120);
  expect(next_cursor).not.toBeNull();
});
