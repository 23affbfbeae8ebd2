import { expect, test } from "vitest";
import { countOccurrences, resolveCalendar, reviseCalendar } from "../../src/calendar/index.js";
import { iso, NOW, thrownBy, upcoming } from "./support.js";

/** A Friday. */
const LATER = Date.parse("2027-01-15T17:45:00Z");

const create = (timing, options = {}) => ({
  timing,
  calendar: resolveCalendar(timing, { now: NOW, ...options }),
  lastOccurrence: null,
});

function edit(previous, change, options = {}) {
  const timing = { ...previous.timing, ...change };
  // Postgres gives the members back in another order.
  const stored = Object.fromEntries(Object.entries(JSON.parse(JSON.stringify(previous.calendar))).reverse());
  const calendar = reviseCalendar({ ...previous, calendar: stored }, timing, { now: LATER, ...options });
  return { ...previous, timing, calendar };
}

test.each([
  [{ run_at: "30m" }, {}],
  [{ run_at: "30m" }, { run_at: " 30 Minutes", frequency: "once" }],
  [{ run_at: "08:00", timezone: "UTC" }, { run_at: "8am" }],
  [{ run_at: "2027-01-14 08:00", timezone: "UTC" }, { run_at: "2027-01-14T08:00Z" }],
  [{ every: "90m", end_at: "1d" }, { every: "1h30m" }],
  [{ frequency: "weekly", timezone: "Asia/Tokyo" }, { timezone: "asia/tokyo" }],
  [{ cron: "0 9 * * MON-FRI", timezone: "UTC", start_at: "1h" }, { cron: "0 0 9 ? * 1-5" }],
  [
    { cron: "@daily", timezone: "UTC" },
    { cron: undefined, frequency: "daily", run_at: "00:00" },
  ],
])("%j is unchanged by %j", (timing, change) => {
  const previous = create(timing);
  expect(edit(previous, change).calendar).toEqual(previous.calendar);
});

test.each([
  [{ run_at: "3d" }, { timezone: "Asia/Tokyo" }, "2027-01-16T10:20:31Z"],
  [{ run_at: "3d" }, { run_at: "1h" }, "2027-01-15T18:45:00Z"],
  [{ run_at: "3d", timezone: "UTC" }, { frequency: "daily" }, "2027-01-16T10:20:31Z"],
  [{ run_at: "2027-02-01 08:00", timezone: "UTC" }, { timezone: "Asia/Tokyo" }, "2027-01-31T23:00:00Z"],
  [{ every: "1d" }, { end_at: "9d" }, "2027-01-16T10:20:31Z"],
  [{ every: "1d" }, { every: "2d" }, "2027-01-17T17:45:00Z"],
  [{ every: "1d", start_at: "5d" }, { every: "2d" }, "2027-01-18T10:20:31Z"],
  [{ every: "1d", start_at: "5d" }, { start_at: undefined }, "2027-01-16T17:45:00Z"],
  [{ frequency: "weekly", timezone: "UTC" }, { end_at: "90d" }, "2027-01-20T10:20:00Z"],
  [{ frequency: "weekly", timezone: "UTC" }, { timezone: "Asia/Tokyo" }, "2027-01-20T01:20:00Z"],
  [{ frequency: "weekly", run_at: "08:00", timezone: "UTC" }, { run_at: "09:00" }, "2027-01-20T09:00:00Z"],
  [{ frequency: "monthly", run_at: "2026-12-31", timezone: "UTC" }, { run_at: "09:00" }, "2027-01-31T09:00:00Z"],
  [{ frequency: "daily", run_at: "1h", timezone: "UTC" }, { end_at: "90d" }, "2027-01-16T11:20:31Z"],
])("%j, after %j, next fires at %s", (timing, change, next) => {
  expect(upcoming(edit(create(timing), change).calendar, 1, LATER)).toEqual([next]);
});

test("an end given as a delay stays where it was", () => {
  const { calendar } = edit(create({ cron: "@daily", timezone: "UTC", end_at: "9d" }), { cron: "@hourly" });
  expect(iso(calendar.endAt)).toBe("2027-01-22T10:20:31Z");
});

test("a zone taken from the default outlives the default", () => {
  const previous = create({ cron: "@daily" }, { defaultTimezone: "Asia/Tokyo" });
  expect(edit(previous, { cron: "@hourly" }, { defaultTimezone: "UTC" }).calendar.timezone).toBe("Asia/Tokyo");
});

test("only a one-off that moves is refused for being past", () => {
  const previous = create({ run_at: "30m" });
  expect(edit(previous, { timezone: "UTC" }).calendar.at).toBe(previous.calendar.at);
  expect(thrownBy(() => edit(previous, { run_at: "2027-01-14T00:00Z" })).code).toBe("time_in_past");
});

test("a one-off that has fired does not fire again in a zone further west", () => {
  const previous = create({ run_at: "2027-01-15 17:00", timezone: "UTC" });
  const { calendar } = edit({ ...previous, lastOccurrence: previous.calendar.at }, { timezone: "America/Chicago" });
  expect(upcoming(calendar, 1, LATER)).toEqual([]);
});

const fired = (cron) => ({ ...create({ cron, timezone: "UTC" }), lastOccurrence: Date.parse("2027-01-15T17:00Z") });

test("a change of zone does not repeat a wall time, however often it is changed", () => {
  const chicago = edit(fired("0 17,20 * * *"), { timezone: "America/Chicago" });
  expect(upcoming(chicago.calendar, 2, LATER)).toEqual(["2027-01-16T02:00:00Z", "2027-01-16T23:00:00Z"]);
  expect(countOccurrences(chicago.calendar, LATER, Date.parse("2027-01-18T00:00Z")).count).toBe(4);

  const denver = edit(edit(chicago, { end_at: "90d" }), { timezone: "America/Denver" });
  expect(upcoming(denver.calendar, 1, LATER)).toEqual(["2027-01-16T03:00:00Z"]);
  expect(edit(denver, { cron: "0 20,17 * * *" }).calendar).toEqual(denver.calendar);

  const now = Date.parse("2027-01-16T03:00Z");
  const honolulu = edit({ ...denver, lastOccurrence: now }, { timezone: "Pacific/Honolulu" }, { now });
  expect(upcoming(honolulu.calendar, 1, now)).toEqual(["2027-01-17T03:00:00Z"]);
});

test("a rule for every hour, or a new rule, is not held back by a change of zone", () => {
  const change = { timezone: "America/Chicago" };
  expect(upcoming(edit(fired("0 * * * *"), change).calendar, 1, LATER)).toEqual(["2027-01-15T18:00:00Z"]);
  const { calendar } = edit(fired("0 17 * * *"), { ...change, cron: "0 13 * * *" });
  expect(upcoming(calendar, 1, LATER)).toEqual(["2027-01-15T19:00:00Z"]);
});
