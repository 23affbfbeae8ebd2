import { expect, test } from "vitest";
import { parseDelay, parseInstant, pinTiming, resolveCalendar } from "../../src/calendar/index.js";
import { endOfDelay } from "../../src/calendar/stepping.js";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { accessTo, BERLIN } from "../agent/support.js";
import { commandLine } from "../cli/support.js";
import { dashboard } from "../dashboard/support.js";
import { DAY, HOUR, isoAt, START, scenario } from "../support/scenario.js";
import { iso, NOW, refusal, thrownBy, upcoming } from "./support.js";

const date = (text) => Date.parse(text) / DAY;
const office = {
  id: "office",
  revision: 0,
  weekdays: [1, 2, 3, 4, 5],
  holidays: [date("2027-01-15")],
  extra: [date("2027-01-23")],
};
const calendar_id = "office";
const resolve = (timing, now = NOW) => resolveCalendar({ timezone: "UTC", ...timing }, { now, workingDays: [office] });

// NOW is Wednesday 13 January, 10:20:30.4 UTC.
test.each([
  [{ run_at: "3 working days" }, "01-18T10:20:31"],
  [{ run_at: " In 3  Business Days " }, "01-18T10:20:31"],
  [{ run_at: "a workday from now" }, "01-14T10:20:31"],
  [{ run_at: "next working day" }, "01-14T10:20:31"],
  [{ run_at: "0 working days" }, "01-13T10:20:31"],
  [{ run_at: "3 working days", calendar_id }, "01-19T10:20:31"],
  [{ run_at: "7 working days", calendar_id }, "01-23T10:20:31"],
  [{ run_at: "2 working days", timezone: "Pacific/Kiritimati" }, "01-17T10:20:31"],
  [{ run_at: "2 working days", calendar_id, allowed_hours: "13:00-17:00" }, "01-18T13:00:00"],
  [{ cron: "0 12 * * *", start_at: "3 working days", calendar_id }, "01-19T12:00:00"],
  [{ rrule: "FREQ=WEEKLY", start_at: "3 working days" }, "01-18T10:20:31"],
])("%j first fires at %s", (timing, expected) => {
  expect(upcoming(resolve(timing), 1)).toEqual([`2027-${expected}Z`]);
});

test("the wall time is kept over a change of the clocks, and a day off counts for nothing", () => {
  const from = (text, run_at) => iso(resolve({ run_at, timezone: "Europe/Berlin" }, Date.parse(text)).at);
  expect(from("2027-03-26T08:00:00Z", "1 working day")).toBe("2027-03-29T07:00:00Z");
  expect(from("2027-01-16T08:00:00Z", "1 working day")).toBe("2027-01-18T08:00:00Z");
  expect(from("2027-01-16T08:00:00Z", "0 working days")).toBe("2027-01-18T08:00:00Z");
});

test("what cannot be counted is refused", () => {
  for (const run_at of ["1.5 working days", "-1 working days", "1001 working days", "2 working days 3h"]) {
    expect(refusal({ run_at, timezone: "UTC" }).message).toContain("whole number of working days");
  }
  expect(refusal({ run_at: "3 working days" }).field).toBe("timezone");
  expect(thrownBy(() => parseDelay("3 working days", "every")).message).toContain("fixed length");
  expect(thrownBy(() => parseInstant("3 working days", "to", { now: NOW })).message).toContain("no calendar applies");
});

test("a delay that begins later counts by the schedule's days, or by Monday to Friday in UTC", () => {
  const end = (calendar, text) => iso(endOfDelay(calendar, text, "delay", NOW));
  expect(end(resolve({ run_at: "now", calendar_id }), "3 working days")).toBe("2027-01-19T10:20:31Z");
  expect(end(resolve({ run_at: "now", timezone: undefined }), "3 working days")).toBe("2027-01-18T10:20:31Z");
  expect(end(resolve({ run_at: "now", calendar_id }), "2d")).toBe("2027-01-15T10:20:31Z");
});

test("an export has the time that was counted, and a later holiday does not drop it", () => {
  const timing = { run_at: "3 working days", calendar_id, timezone: "UTC" };
  expect(pinTiming(timing, resolve(timing), NOW)).toMatchObject({ run_at: "2027-01-19T10:20:31Z", on_day_off: "next" });
});

test("a new holiday puts off each run that counts across it, and an edit or a repeat moves none", async () => {
  const env = { TICKLESS_TICK_INTERVAL_SECS: "3600", TICKLESS_WARM_WINDOW_SECS: "7200" };
  const { ok, create, read, until, job } = await scenario({ env: { ...env, TICKLESS_IDLE_SWEEP_SECS: "86400" } });
  const setHolidays = (...days) =>
    ok("PUT", "/calendars/office", { holidays: days.map((day) => isoAt(day * DAY).slice(0, 10)) });
  const planned = async () => (await Promise.all([1, 2].map(read))).map(({ next_run_at }) => next_run_at);
  const at = (day) => day * DAY + HOUR;
  await setHolidays();
  await until(HOUR);
  await create({ run_at: "1 working day", calendar_id, key: "first" });
  await create({ run_at: "2 working days", calendar_id });
  await setHolidays(1);
  expect(await planned()).toEqual([at(2), at(3)].map(isoAt));

  await until(2 * HOUR);
  await create({ run_at: "1 working day", calendar_id, key: "first" });
  await ok("PATCH", "/schedules/2", { allowed_hours: "00:30-20:00" });
  await setHolidays();
  expect(await planned()).toEqual([at(2), at(3)].map(isoAt));
  await until(at(2) + HOUR);
  expect(job.requests.map((request) => request.at - START)).toEqual([at(2)]);
  const paused = await ok("POST", "/schedules/2/pause", { until: "3 working days" });
  expect(paused.paused_until).toBe(isoAt(at(7) + HOUR));
});

test("the command line, the dashboard and the agent tool count by the calendar", async () => {
  const { root, ok, read, world } = await dashboard();
  await ok("PUT", "/calendars/office", { holidays: ["2027-03-02"] });
  const run_at = "3 working days";
  const flags = ["--workflow-id", "job", "--timezone", "UTC", "--calendar-id", calendar_id, "--run-at", run_at];
  await commandLine(world)("create", ...flags);
  await root.fill("/schedules/new", { workflow_id: "job", kind: "once", timezone: "UTC", run_at, calendar_id });
  const { execute } = createScheduleTool({ ...accessTo(world), ...BERLIN });
  await execute({ action: "create_task", task_text: "Charge", run_at, calendar_id });
  await execute({ action: "update_task", task_id: 3, run_at });
  for (const id of [1, 2, 3]) expect((await read(id)).next_run_at).toMatch(/^2027-03-05T00:00/);
});
