import { join } from "node:path";
import { expect, test } from "vitest";
import { describeCalendar, resolveCalendar } from "../../src/calendar/index.js";
import { setUp } from "../apps/support.js";
import { commandLine } from "../cli/support.js";
import { answer, DAY, HOUR, isoAt, MINUTE, START, scenario } from "../support/scenario.js";
import { NOW, refusal, upcoming } from "./support.js";

const date = (text) => Date.parse(`2027-${text}`) / DAY;
const holidays = ["01-29", "02-02", "02-15", "03-31", "04-15", "05-14"].map(date);
const workingDays = [{ id: "office", revision: 0, weekdays: [1, 2, 3, 4, 5], holidays, extra: [date("02-27")] }];
const calendar_id = "office";
const resolve = (timing, options = {}) =>
  resolveCalendar({ timezone: "UTC", calendar_id, ...timing }, { now: NOW, workingDays, ...options });
const WEEKDAYS = "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=9";

// NOW is Wednesday 13 January.
test.each([
  [{ cron: "0 17 LW * *" }, ["01-28", "02-27", "03-30", "04-30", "05-31"]],
  [{ cron: "0 17 15W * *" }, ["01-15", "02-16", "03-15", "04-14", "05-13"]],
  [{ cron: "0 17 1W 5 *" }, ["05-03"]],
  [{ cron: "0 17 LW * *", on_day_off: "next" }, ["02-01", "02-26", "04-01"]],
  [{ rrule: `${WEEKDAYS};BYSETPOS=3` }, ["02-04", "03-03", "04-05"]],
  [{ rrule: `${WEEKDAYS};BYSETPOS=-1` }, ["01-28", "02-26", "03-30"]],
  [{ rrule: "FREQ=MONTHLY;BYHOUR=9;BYSETPOS=3" }, ["02-04", "03-03", "04-05"]],
  [{ rrule: "FREQ=MONTHLY;BYHOUR=9;BYSETPOS=1,-1" }, ["01-28", "02-01", "02-27"]],
  [{ rrule: "FREQ=WEEKLY;BYHOUR=9;BYSETPOS=-1" }, ["01-15", "01-22", "01-28"]],
  [{ cron: "0 2 * * *", allowed_hours: "22:00-06:00" }, ["01-14", "01-15", "01-16", "01-19"]],
])("with a calendar, %j fires on %j", (timing, dates) => {
  expect(upcoming(resolve(timing), dates.length).map((time) => time.slice(5, 10))).toEqual(dates);
});

test("COUNT counts the runs, and leaves room for a holiday that shifts the first or the last", () => {
  const dates = (calendar, more) => {
    const edited = { ...workingDays[0], holidays: [...holidays, date(more)].sort((a, b) => a - b) };
    return upcoming({ ...calendar, workingDays: edited }, 5).map((time) => time.slice(5, 10));
  };
  expect(dates(resolve({ rrule: `${WEEKDAYS};BYSETPOS=3;COUNT=2` }), "03-01")).toEqual(["02-04", "03-04"]);
  expect(dates(resolve({ rrule: `${WEEKDAYS};BYSETPOS=-1;COUNT=2` }), "01-28")).toEqual(["01-27", "02-26"]);
  const timing = { rrule: "FREQ=WEEKLY;BYSETPOS=7", timezone: "UTC", calendar_id };
  expect(refusal(timing, { workingDays }).message).toContain("too few working days");
});

test("a night belongs to the day on which it begins", () => {
  const hourly = resolve({ cron: "0 * * * *", allowed_hours: "22:00-06:00" });
  const after = (time, count) => upcoming(hourly, count, Date.parse(`2027-${time}Z`)).map((run) => run.slice(5, 13));
  expect(after("01-15T22:30", 2)).toEqual(["01-15T23", "01-16T00"]);
  expect(after("01-16T04:30", 2)).toEqual(["01-16T05", "01-18T22"]);
  const counted = resolve({ run_at: "2 working days", allowed_hours: "22:00-06:00" }, { now: date("01-14") * DAY });
  expect(upcoming(counted, 1)).toEqual(["2027-01-18T22:00:00Z"]);
});

test.each([
  [{ cron: "0 17 LW * *" }, "on the last working day of the month, by the working days of", "last weekday"],
  [
    { rrule: `${WEEKDAYS};BYSETPOS=3` },
    "the 3rd of those that fall on working days in",
    "the 3rd of those in the month",
  ],
  [{ cron: "0 * * * *", allowed_hours: "22:00-06:00" }, "a night belongs to the day", "22:00 and 06:00 (UTC)"],
])("%j is described as it is read", (timing, now, earlier) => {
  expect(describeCalendar(resolve(timing))).toContain(now);
  expect(describeCalendar(resolve(timing, { followsWorkingDays: false }))).toContain(earlier);
});

// Every world starts on Monday 1 March at midnight. Rare ticks keep days of virtual time cheap.
const env = {
  TICKLESS_TICK_INTERVAL_SECS: "3600",
  TICKLESS_WARM_WINDOW_SECS: "7200",
  TICKLESS_IDLE_SWEEP_SECS: "86400",
};
const march = (day) => `2027-03-${String(day).padStart(2, "0")}`;
const nineOn = (day) => (day - 1) * DAY + 9 * HOUR;

test("an edit of the holidays shifts a run with its skip or move, sends none twice, and records one that it loses", async () => {
  const { ok, create, read, until, job, statuses } = await scenario({ env });
  const setHolidays = (...days) => ok("PUT", "/calendars/office", { holidays: days.map(march) });
  await setHolidays(2);
  await create({ cron: "0 9 2W * *", calendar_id });
  for (const _ of [2, 3, 4]) await create({ rrule: "FREQ=MONTHLY;BYHOUR=9;BYSETPOS=3", calendar_id });
  await ok("POST", "/schedules/3/skip");
  await ok("POST", "/schedules/4/move", { by: "1h" });
  await until(nineOn(1) + HOUR);
  await setHolidays();
  expect((await read(1)).next_run_at).toBe("2027-04-02T09:00:00.000Z");
  expect(await read(3)).toMatchObject({ skips: [march(3)], next_run_at: "2027-04-05T09:00:00.000Z" });

  await create({ cron: "0 9 3W * *", calendar_id });
  await until(nineOn(2) + HOUR);
  await setHolidays(3);
  await until(nineOn(4) + 2 * HOUR);
  const sent = job.requests.map(({ at, json }) => [json.data.schedule_id, at - START]);
  expect(sent).toEqual([
    [1, nineOn(1)],
    [2, nineOn(4)],
    [4, nineOn(4) + HOUR],
  ]);
  expect([await statuses(3), await statuses(5)]).toEqual([["skipped"], ["missed"]]);
});

test.each([
  [{ cron: "0 9,17 2W * *" }],
  [{ cron: "0 9,17 2 * *", on_day_off: "previous" }],
  [{ cron: "* 8-9 2 * *", on_day_off: "previous" }],
])("%j does not send again what it sent before its holiday was removed", async (timing) => {
  const { ok, create, until } = await scenario({ env });
  await ok("PUT", "/calendars/office", { holidays: [march(2)] });
  const { id } = await create({ ...timing, calendar_id });
  await until(nineOn(1) + MINUTE / 2);
  await ok("PUT", "/calendars/office", { holidays: [] });
  const next = nineOn(2) + (timing.cron.startsWith("*") ? MINUTE : 8 * HOUR);
  expect((await ok("GET", `/schedules/${id}`)).next_run_at).toBe(isoAt(next));
});

test("a rule that release 2 stored keeps its reading through a sync, an edit and an export, until its timing changes", async () => {
  const { ok, create, read, declare, world } = await setUp({ env: { TICKLESS_DEFAULT_TIMEZONE: "UTC" } });
  await ok("PUT", "/calendars/office", { holidays: [march(31)] });
  const timing = { cron: "0 9 LW * *", calendar_id };
  const [earlier, now] = ["2027-04-30T09:00:00.000Z", isoAt(nineOn(30))];
  await create({ ...timing, key: "old", restored: true });
  await create({ ...timing, key: "fresh" });
  await declare({ ...timing, restored: true });
  const planned = async (from) =>
    Promise.all(["old", "fresh", "wf_report"].map(async (key) => (await from(key)).next_run_at));

  expect((await declare(timing)).unchanged).toEqual(["wf_report"]);
  await create({ ...timing, cron: "0 9 lw * ?", key: "old", timezone: undefined, label: "Payroll" });
  expect(await planned(read)).toEqual([earlier, now, earlier]);
  const cli = commandLine(world);
  await cli("export", "all.json");
  const other = await scenario();
  await commandLine(other.world)("import", join(cli.cwd, "all.json"));
  expect(await planned(other.read)).toEqual([earlier, now, earlier]);

  await ok("PATCH", "/schedules/old", { follows_working_days: true });
  await declare({ ...timing, end_at: "2028-01-01" });
  expect(await planned(read)).toEqual([now, now, now]);
});

test("a retry that falls outside the hours shows their next opening, also after a callback", async () => {
  const { create, until, history, addWorkflow, callBack, job, ok } = await scenario({ env, handler: answer(500) });
  const slow = await addWorkflow("slow", {}, answer(202, { "tickless-status": "running" }));
  const timing = { run_at: "10s", allowed_hours: "00:00-00:05", retry_delay_secs: 600, max_retries: 1 };
  await create(timing);
  await create({ ...timing, workflow_id: "slow" });
  await create({ ...timing, run_at: "3d" });
  await ok("POST", "/schedules/3/trigger");
  await until(MINUTE);
  await callBack(slow.requests[0], { status: "failed" });
  const [first, second, manual] = await Promise.all(
    [1, 2, 3].map(async (id) => (await history(id))[0].next_attempt_at),
  );
  expect([first, second]).toEqual([isoAt(DAY), isoAt(DAY)]);
  expect(Date.parse(manual)).toBeLessThan(START + HOUR);
  await until(DAY + MINUTE);
  expect(job.requests.at(-1).at - START).toBe(DAY);
});
