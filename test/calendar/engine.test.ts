import { describe, expect, test } from "vitest";
import { beforeQuery, failQueries, isScheduleWrite, isSettle } from "../faults/support.js";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

// Every world starts on Monday 1 March at midnight. Rare ticks keep days of virtual time cheap.
const RARE_TICKS = {
  TICKLESS_TICK_INTERVAL_SECS: "3600",
  TICKLESS_WARM_WINDOW_SECS: "7200",
  TICKLESS_IDLE_SWEEP_SECS: "86400",
};
const date = (day) => isoAt(day * DAY).slice(0, 10);
const at = (day, hour) => day * DAY + hour * HOUR;

async function office(options = {}) {
  const setting = await scenario({ ...options, env: { ...RARE_TICKS, ...options.env } });
  const setHolidays = (...days) => setting.ok("PUT", "/calendars/office", { holidays: days.map(date) });
  await setHolidays();
  return {
    ...setting,
    setHolidays,
    sent: () => setting.job.requests.map((request) => request.at - START),
    post: (id, action, body?) => setting.ok("POST", `/schedules/${id}/${action}`, body),
    refusal: async (...args) => (await setting.world.api(...args)).body,
    rows: async (id) => (await setting.history(id)).map((row) => [Date.parse(row.scheduled_for) - START, row.status]),
    alerting: () => setting.world.sql("select id from tickless.executions where unreported"),
  };
}

const payroll = (day, on_day_off) => ({ cron: `0 9 ${day + 1} * *`, calendar_id: "office", on_day_off });

describe("working days", () => {
  test("a calendar is read back, can be sent back, and is deleted once nothing live uses it", async () => {
    const { ok, create, refusal, world } = await office();
    const saved = await ok("PUT", "/calendars/gulf", {
      working_days: ["sun-thu"],
      holidays: ["2027/12/2", "2027-03-10"],
    });
    expect(saved).toMatchObject({ working_days: ["MON", "TUE", "WED", "THU", "SUN"], replanning: false });
    expect(saved.holidays).toEqual(["2027-03-10", "2027-12-02"]);
    expect(await ok("PUT", "/calendars/gulf", saved)).toEqual(saved);
    expect(await ok("GET", "/calendars?limit=1")).toMatchObject({ total: 2, next_cursor: expect.any(String) });

    const { key } = await ok("POST", "/keys", { name: "app", permissions: ["schedules:write"], tenant_id: "a" });
    expect((await world.api("PUT", "/calendars/gulf", {}, { key })).status).toBe(403);
    const body = { workflow_id: "job", cron: "@daily", timezone: "UTC", calendar_id: "gulf" };
    const { body: schedule } = await world.api("POST", "/schedules", body, { key });
    expect(schedule.warnings).toMatchObject([
      { code: "holidays_run_out", detail: expect.stringContaining("2027-12-02") },
    ]);
    expect(await create({ ...body, end_at: "2027-06-01" })).not.toHaveProperty("warnings");
    expect(await refusal("DELETE", "/calendars/gulf")).toMatchObject({ status: 409, code: "calendar_in_use" });
    await ok("POST", "/schedules/bulk", { action: "cancel", filter: { workflow_id: "job" } });
    await ok("DELETE", "/calendars/gulf");
    expect(await refusal("POST", "/schedules", body)).toMatchObject({ status: 400, code: "unknown_calendar" });
    expect(await refusal("PUT", "/calendars/x", { holidays: ["03/04/2031"] })).toMatchObject({ field: "holidays[0]" });
  });

  test("a page counts the bytes of a large calendar once, however many of its schedules name it", async () => {
    const { ok, createMany, setHolidays } = await office();
    await setHolidays(...Array.from({ length: 3000 }, (_, index) => 2 * index + 1));
    await createMany(200, payroll(2, "next"));
    expect((await ok("GET", "/schedules?limit=200")).schedules).toHaveLength(200);
  });

  test("an edit moves what is planned, for rules and for one-offs, paused or not", async () => {
    const { create, read, setHolidays, post, until, sent } = await office();
    const [calendar_id, run_at] = ["office", `${date(1)} 10:00`];
    await create(payroll(1, "previous"));
    await create({ rrule: ["RRULE:FREQ=WEEKLY;INTERVAL=2"], start_at: `${date(1)} 11:00`, calendar_id });
    await create({ run_at, calendar_id, on_day_off: "next" });
    await create({ run_at, calendar_id, on_day_off: "next", paused: true });
    expect(await setHolidays(1)).toMatchObject({ replanning: false });
    await post(4, "resume");
    const planned = await Promise.all([1, 2, 3, 4].map(read));
    expect(planned.map(({ next_run_at }) => next_run_at)).toEqual(
      [at(0, 9), at(15, 11), at(2, 10), at(2, 10)].map(isoAt),
    );
    await until(at(2, 11));
    expect(sent()).toEqual([at(0, 9), at(2, 10), at(2, 10)]);
    expect((await read(3)).status).toBe("completed");
  });

  test("an edit never sends a run twice, and what it moves into the past is missed", async () => {
    const { create, setHolidays, until, rows, read } = await office();
    await setHolidays(1);
    await create(payroll(1, "previous"));
    await create(payroll(0, "next"));
    await create(payroll(1, "next"));
    await create({ run_at: `${date(3)} 09:00`, calendar_id: "office", on_day_off: "previous" });
    await until(at(0, 10));
    await setHolidays(0);
    await until(at(2, 10));
    expect(await rows(1)).toEqual([[at(0, 9), "success"]]);
    expect(await rows(2)).toEqual([[at(0, 9), "success"]]);
    expect(await rows(3)).toEqual([[at(1, 9), "success"]]);

    await create(payroll(3, "previous"));
    await setHolidays(3);
    expect(await rows(4)).toEqual([[at(2, 9), "missed"]]);
    expect(await rows(5)).toEqual([[at(2, 9), "missed"]]);
    expect((await read(5)).next_run_at).toBe("2027-04-02T09:00:00.000Z");
  });

  test("from an edit's answer on nothing fires on a day that is now off, and ticks finish a long pass", async () => {
    const { createMany, setHolidays, until, sent, ok, rows, world } = await office({
      env: { TICKLESS_PLAN: "free", TICKLESS_TICK_INTERVAL_SECS: "60" },
    });
    const cron = (index) => (index < 297 ? "0 9 * * *" : "30 0 0 * * *");
    await createMany(299, (index) => ({ cron: cron(index), calendar_id: "office" }));
    await createMany(1, { run_at: "30s", calendar_id: "office", on_day_off: "next" });
    expect(await setHolidays(0)).toMatchObject({ replanning: true });
    await until(5 * MINUTE);
    expect(sent()).toEqual([]);
    expect(await rows(299)).toEqual([[30 * SECOND, "skipped"]]);
    expect((await ok("GET", "/executions?status=pending")).executions).toMatchObject([
      { next_attempt_at: isoAt(DAY + 30 * SECOND) },
    ]);
    expect(await ok("GET", "/calendars/office")).toMatchObject({ replanning: false });
    expect(
      await world.sql(`select id from tickless.schedules where next_run_at < '${date(1)}' and once_at is null`),
    ).toEqual([]);
  });

  test.each([
    ["must wait for a claimed run", false],
    ["keeps failing", true],
  ])("a tick finishes one calendar's replan although an older one's %s", async (_, keepsFailing) => {
    const { create, ok, world, until, read, setHolidays } = await office({
      env: { TICKLESS_TICK_INTERVAL_SECS: "60" },
    });
    await ok("PUT", "/calendars/shop", {});
    await create({ cron: "0 9 * * *", calendar_id: "office" });
    await create({ cron: "0 9 * * *", calendar_id: "shop" });
    await world.sql("update tickless.executions set claim_token = 'other' where schedule_id = 1");
    const isReplan = ({ body }) => body.includes("replan_schedules");
    const restore = failQueries(world, isReplan);
    await setHolidays(0);
    await until(SECOND);
    expect(await ok("PUT", "/calendars/shop", { holidays: [date(0)] })).toMatchObject({ replanning: true });
    restore();
    if (keepsFailing) failQueries(world, (call) => isReplan(call) && call.body.includes("office"));
    await until(70 * SECOND);
    expect(await ok("GET", "/calendars/office")).toMatchObject({ replanning: true });
    expect((await read(2)).next_run_at).toBe(isoAt(at(1, 9)));
  });

  test.each([
    ["a create", isScheduleWrite],
    ["an advance", isSettle],
  ])("%s that was planned before an edit, and is written after it, follows the edit", async (_, isWrite) => {
    const { create, setHolidays, world, until, sent } = await office();
    const day = isWrite === isSettle ? 1 : 0;
    await setHolidays(day);
    beforeQuery(world, isWrite, () => setHolidays());
    await create({ cron: "0 9 * * *", calendar_id: "office" });
    await until(at(1, 10));
    expect(sent()).toEqual([at(0, 9), at(1, 9)]);
  });

  test("a schedule outlives an edit that leaves it no working day", async () => {
    const { create, ok, until, rows, setHolidays } = await office();
    await create({ cron: "0 9 * * MON", calendar_id: "office" });
    await ok("PUT", "/calendars/office", { working_days: ["TUE"] });
    await until(at(0, 10));
    await setHolidays();
    expect(await rows(1)).toEqual([[at(0, 9), "skipped"]]);
    expect(await ok("GET", "/schedules/1")).toMatchObject({ status: "pending", next_run_at: isoAt(at(7, 9)) });
  });

  test("catch-up and backfill count moved occurrences, not days off", async () => {
    const { create, setHolidays, outage, until, history, post } = await office();
    await setHolidays(1);
    await create({ cron: "0 9 * * *", calendar_id: "office", on_day_off: "next" });
    const restore = outage();
    await until(at(3, 9.5));
    restore();
    await until(at(3, 11));
    expect(await history(1)).toMatchObject([{ status: "missed", missed_count: 2 }, { scheduled_for: isoAt(at(3, 9)) }]);
    const { executions } = await post(1, "backfill", { from: isoAt(0), to: isoAt(at(3, 0)) });
    expect(executions.map((row) => row.scheduled_for).sort()).toEqual([at(0, 9), at(2, 9)].map(isoAt));
  });
});

test.each([
  ["skip", [at(0, 9)], "skipped"],
  ["queue", [at(0, 9), at(2, 12)], "running"],
])("overlap %s judges a run at the time that it was moved to", async (overlap, times, status) => {
  const { create, until, sent, job, rows, setHolidays, world } = await office({
    workflow: { execution_timeout_secs: 7 * 86_400 },
    handler: answer(202, { "tickless-status": "running" }),
  });
  await setHolidays(1);
  await create({
    rrule: "FREQ=WEEKLY;BYDAY=MO,TU",
    start_at: `${date(0)} 09:00`,
    overlap,
    calendar_id: "office",
    on_day_off: "next",
  });
  await until(at(2, 12) - SECOND);
  const callback = new URL(job.requests[0].json.data.callback_url).pathname;
  await world.api("POST", callback, { status: "success" }, { key: null });
  await until(at(2, 13));
  expect(sent()).toEqual(times);
  expect(await rows(1)).toEqual([
    [at(0, 9), "success"],
    [at(2, 9), status],
  ]);
});

test("outside the allowed hours a run and a retry wait for the next opening, and a manual run does not", async () => {
  const { create, until, sent, job, post, setHolidays, history } = await office({ handler: answer(500) });
  await setHolidays(1);
  const hours = { allowed_hours: "08:00-20:00", calendar_id: "office" };
  await create({ run_at: `${date(0)} 19:59:59`, max_retries: 1, ...hours });
  await create({ run_at: "1h", max_retries: 0, ...hours });
  await until(at(0, 22));
  job.respond(answer(200));
  await post(2, "trigger");
  await until(at(2, 9));
  expect(sent()).toEqual([at(0, 8), at(0, 20) - SECOND, at(0, 22) + SECOND, at(2, 8)]);
  expect(await history(1)).toMatchObject([{ status: "success", attempts: { length: 2 } }]);
});

describe("skip", () => {
  test("it holds for the date whatever the time becomes, is written when its time comes, and raises no alert", async () => {
    const { create, post, ok, until, rows, alerting, read } = await office();
    await create({ cron: "0 8 * * *", max_runs: 1 });
    expect(await post(1, "skip")).toMatchObject({ skips: [date(0)], next_run_at: isoAt(at(1, 8)) });
    await ok("PATCH", "/schedules/1", { cron: "0 9 * * *" });
    expect(await rows(1)).toEqual([]);
    await until(at(0, 9) + SECOND);
    expect(await alerting()).toEqual([]);
    await until(at(1, 10));
    expect(await rows(1)).toEqual([
      [at(0, 9), "skipped"],
      [at(1, 9), "success"],
    ]);
    expect(await read(1)).toMatchObject({ status: "completed", skips: [] });
  });

  test("it holds, as a snooze does, when the drain that claimed the run dies", async () => {
    const { create, post, until, sent, statuses, world } = await office({ env: { TICKLESS_TICK_INTERVAL_SECS: "60" } });
    for (const timing of [{ run_at: "10s" }, { run_at: "10s", max_retries: 0 }, { every: "10s" }]) await create(timing);
    await post(1, "skip");
    for (const id of [2, 3]) await post(id, "snooze", { until: "200s" });
    const restore = failQueries(world, isSettle);
    await until(30 * SECOND);
    restore();
    await until(205 * SECOND);
    expect(sent()).toEqual([200 * SECOND, 200 * SECOND]);
    expect(await statuses(1)).toEqual(["skipped"]);
    expect(await statuses(2)).toEqual(["skipped", "success"]);
    // The interrupted run has a row of its own, since a request for it may have arrived.
    expect(await statuses(3)).toEqual(["skipped", "skipped", "success"]);
  });

  test("it takes an occurrence or a date, and nothing else", async () => {
    const { create, post, refusal, until, sent, read } = await office();
    await create({ every: "1m" });
    await create({ run_at: "10s" });
    await post(1, "skip", { at: isoAt(2 * MINUTE) });
    await post(2, "skip");
    for (const time of [isoAt(90 * SECOND), isoAt(0), "2027-02-01"]) {
      expect(await refusal("POST", "/schedules/1/skip", { at: time })).toMatchObject({ status: 400, field: "at" });
    }
    await until(3.5 * MINUTE);
    expect(sent()).toEqual([MINUTE, 3 * MINUTE]);
    expect((await read(2)).status).toBe("completed");
    expect((await post(1, "backfill", { from: isoAt(0), to: isoAt(3 * MINUTE) })).count).toBe(0);
    expect(await refusal("POST", "/schedules/2/skip")).toMatchObject({ status: 409 });
    expect((await post(1, "skip", { at: date(0) })).next_run_at).toBe(isoAt(DAY));
  });
});

describe("snooze", () => {
  test("one run stands in for those up to it, a second snooze replaces the first, and the rule stays", async () => {
    const { create, post, until, rows, read, alerting } = await office();
    await create({ cron: "0 * * * *" });
    await post(1, "snooze", { until: "5h" });
    await until(1.5 * HOUR);
    expect(await post(1, "snooze", { until: "03:00" })).toMatchObject({
      next_run_at: isoAt(3 * HOUR),
      cron: "0 * * * *",
    });
    await until(3 * HOUR + SECOND);
    expect(await alerting()).toEqual([]);
    await until(5.5 * HOUR);
    const expected = ["1 skipped", "2 skipped", "3 skipped", "3 success", "4 success", "5 success"];
    expect((await rows(1)).map(([time, status]) => `${time / HOUR} ${status}`).sort()).toEqual(expected);
    expect((await read(1)).snoozed_until).toBeNull();
  });

  test.each(["0 * * * *", "*/5 * * * *"])(
    "overlap does not skip it for the run of %s that it replaces",
    async (cron) => {
      const { create, post, until, sent, job } = await office();
      await create({ cron, overlap: "skip" });
      await post(1, "snooze", { until: "01:00" });
      await until(HOUR + MINUTE);
      expect(sent()).toEqual([HOUR]);
      expect(job.requests[0].json.data.trigger).toBe("manual");
    },
  );

  test("one that comes after a crash says that the run which it replaces may have arrived", async () => {
    const { create, post, until, sent, history, world } = await office({ env: { TICKLESS_TICK_INTERVAL_SECS: "60" } });
    await create({ cron: "10 * * * * *" });
    const restore = failQueries(world, isSettle);
    await until(20 * SECOND);
    restore();
    await post(1, "snooze", { until: "3m" });
    await until(201 * SECOND);
    expect(sent()).toEqual([10 * SECOND, 200 * SECOND]);
    expect((await history(1))[0]).toMatchObject({
      status: "skipped",
      started_at: expect.any(String),
      error: expect.stringContaining("may have arrived"),
    });
  });

  test("it overrides days off, hours and max_runs, and opens a finished one-off again", async () => {
    const { create, post, until, sent, read, setHolidays, refusal } = await office();
    await create({ every: "10s", max_runs: 1, calendar_id: "office", allowed_hours: "00:00-00:01" });
    await create({ run_at: "20s", key: "k" });
    await create({ run_at: "100s" });
    await until(30 * SECOND);
    await setHolidays(0);
    for (const id of [1, 2, 3]) expect((await post(id, "snooze", { until: `${id + 1}m` })).status).toBe("pending");
    await until(2 * MINUTE);
    expect((await read(3)).status).toBe("pending");
    await until(5 * MINUTE);
    expect(sent().map((time) => time / SECOND)).toEqual([10, 20, 150, 210, 270]);
    for (const id of [1, 2, 3]) expect((await read(id)).status).toBe("completed");

    await create({ run_at: "1h", key: "k", paused: true });
    for (const id of [2, 4])
      expect(await refusal("POST", `/schedules/${id}/snooze`, { until: "1m" })).toMatchObject({ status: 409 });
    expect(await refusal("POST", "/schedules/1/snooze", { until: isoAt(0) })).toMatchObject({ code: "time_in_past" });
  });

  test("a pause, a paused workflow and a one-off's new time all hold it back", async () => {
    const { create, post, until, sent, ok } = await office();
    await create({ cron: "@daily" });
    await create({ run_at: "1h" });
    await create({ cron: "@daily" });
    for (const id of [1, 2, 3]) await post(id, "snooze", { until: "2m" });
    await post(1, "pause");
    await ok("PATCH", "/schedules/2", { run_at: "1m" });
    await until(90 * SECOND);
    await ok("POST", "/workflows/job/pause");
    await until(3 * MINUTE);
    await ok("POST", "/workflows/job/resume");
    await until(4 * MINUTE);
    expect(sent()).toEqual([MINUTE, 3 * MINUTE + SECOND]);
  });
});

test("a pause with an end resumes on the second, and the latest call wins", async () => {
  const { create, post, until, sent, read, ok } = await office();
  for (const timing of [{ cron: "*/30 * * * *" }, { run_at: "1h" }, { cron: "@hourly" }]) await create(timing);
  await post(1, "pause", { until: "1h" });
  expect(await post(1, "pause", { until: "03:30", reason: "Audit" })).toMatchObject({
    paused_until: isoAt(3.5 * HOUR),
    pause_reason: "Audit",
  });
  await post(2, "pause", { until: "130m" });
  await post(3, "pause", { until: "1m" });
  await post(3, "pause", { until: null });
  await until(3.75 * HOUR);
  expect(sent()).toEqual([130 * MINUTE, 3.5 * HOUR]);
  expect(await read(1)).toMatchObject({ status: "pending", paused_until: null, pause_reason: null });
  expect((await read(3)).status).toBe("paused");
  expect((await ok("GET", "/events?schedule_id=1")).events[0]).toMatchObject({ action: "resume", actor: null });
});

test("Postgres sleeps through a snooze, a pause and the night, even for a rule of every second", async () => {
  const { create, post, until, world, history, sent } = await scenario().then((setting) => ({
    ...setting,
    post: (id, action, body) => setting.ok("POST", `/schedules/${id}/${action}`, body),
    sent: () => setting.job.requests.length,
  }));
  for (const hours of [null, null, "00:30-01:00"]) await create({ every: "1s", start_at: "5s", allowed_hours: hours });
  await post(1, "snooze", { until: "30m" });
  await post(2, "pause", { until: "30m" });
  await until(4 * MINUTE);
  world.calls.length = 0;
  await until(26 * MINUTE);
  expect(world.calls.filter(({ service }) => service === "postgres")).toEqual([]);
  await until(30 * MINUTE + 1500);
  expect(sent()).toBe(6);
  expect((await history(1))[0]).toMatchObject({
    status: "skipped",
    missed_count: 1796,
    missed_until: isoAt(30 * MINUTE),
  });
});

test("the agenda lists what will be sent, in order, whatever the size of its pages", async () => {
  const { create, post, ok, setHolidays, until, job, world } = await office();
  await setHolidays(1);
  await create({ cron: "0 9 * * *", calendar_id: "office", tenant_id: "a" });
  await create({ cron: "0 9,21 * * *", max_runs: 3 });
  await create({ every: "12h" });
  await create({ rrule: "FREQ=DAILY;BYHOUR=9" });
  await create({ run_at: "9h" });
  await create({ run_at: "9h", paused: true });
  await post(2, "skip");
  await post(3, "snooze", { until: "30h" });
  await post(4, "pause", { until: "1d" });
  const walk = async (query) => {
    const all = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await ok("GET", `/occurrences?to=${date(2)}&${query}&cursor=${cursor}`);
      all.push(...page.occurrences.map((row) => [Date.parse(row.scheduled_for) - START, row.schedule_id]));
      cursor = page.next_cursor;
    }
    return all;
  };
  const listed = await walk("limit=500");
  expect(await walk("limit=1")).toEqual(listed);
  expect(await walk(`from=${date(2)}`)).toEqual(listed.filter(([time]) => time >= 2 * DAY));
  expect(await walk("tenant_id=a")).toEqual([
    [at(0, 9), 1],
    [at(2, 9), 1],
  ]);
  const { key } = await ok("POST", "/keys", { name: "b", permissions: ["schedules:read"], tenant_id: "b" });
  expect((await world.api("GET", "/occurrences", undefined, { key })).body.occurrences).toEqual([]);

  await until(3 * DAY - 1);
  const fired = job.requests.map((request) => [request.at - START, request.json.data.schedule_id]);
  expect(listed).toEqual(fired.sort((a, b) => a[0] - b[0] || a[1] - b[1]));
  expect(listed).toHaveLength(12);
});
