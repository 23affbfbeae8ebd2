import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import {
  countOccurrences,
  describeCalendar,
  nextOccurrence,
  occurrencesBetween,
  resolveCalendar,
} from "../../src/calendar/index.js";
import { fromWall } from "../../src/calendar/zones/time.js";
import { NOW, refusal, upcoming } from "./support.js";

const DAY = 86_400_000;
const date = (text) => Date.parse(text) / DAY;
const office = {
  id: "office",
  revision: 0,
  weekdays: [1, 2, 3, 4, 5],
  holidays: [date("2027-01-15"), date("2027-02-15")],
  extra: [date("2027-01-23")],
};
const resolve = (timing) => resolveCalendar({ timezone: "UTC", ...timing }, { now: NOW, workingDays: [office] });
const calendar_id = "office";

// NOW is Wednesday 13 January, 10:20.
test.each([
  [{ cron: "0 9 15 * *", calendar_id }, ["03-15T09:00", "04-15T09:00", "06-15T09:00"]],
  [{ cron: "0 9 15 * *", calendar_id, on_day_off: "previous" }, ["01-14T09:00", "02-12T09:00", "03-15T09:00"]],
  [{ cron: "0 9 15 * *", calendar_id, on_day_off: "Next" }, ["01-18T09:00", "02-16T09:00", "03-15T09:00"]],
  [{ cron: "0 9 L * *", calendar_id, on_day_off: "previous" }, ["01-29T09:00", "02-26T09:00", "03-31T09:00"]],
  [{ cron: "0 9 * * *", calendar_id, on_day_off: "next" }, ["01-14T09:00", "01-18T09:00", "01-19T09:00"]],
  [{ cron: "0 9 * * SAT", calendar_id }, ["01-23T09:00"]],
  [{ cron: "0 9 15 * *", calendar_id, on_day_off: "next", end_at: "2027-02-15" }, ["01-18T09:00"]],
  [
    { rrule: "FREQ=MONTHLY;COUNT=2", start_at: "2027-01-15 09:00", calendar_id, on_day_off: "next" },
    ["01-18T09:00", "02-16T09:00"],
  ],
  [{ cron: "0 22 * * *", allowed_hours: "08:00-20:00" }, ["01-14T08:00", "01-15T08:00", "01-16T08:00"]],
  [{ cron: "0 20 * * *", allowed_hours: "8am to 8pm", calendar_id }, ["01-14T08:00", "01-18T08:00", "01-19T08:00"]],
  [{ cron: "0 */6 * * *", allowed_hours: "8–20" }, ["01-13T12:00", "01-13T18:00", "01-14T12:00"]],
  [{ cron: "0 */6 * * *", allowed_hours: "18:00-06:00" }, ["01-13T18:00", "01-14T00:00", "01-14T18:00"]],
  [{ run_at: "2027-01-14 23:00", allowed_hours: "08:00-20:00", calendar_id }, ["01-18T08:00"]],
  [{ run_at: "2027-01-17 11:00", calendar_id, on_day_off: "previous" }, ["01-14T11:00"]],
])("%j fires at %j", (timing, times) => {
  expect(upcoming(resolve(timing), 3)).toEqual(times.map((time) => `2027-${time}:00Z`));
});

test.each([
  [{ run_at: "1h", allowed_hours: "08:00-20:00", timezone: undefined }, "timezone", /required with allowed_hours/],
  [{ run_at: "1h", allowed_hours: "08:00" }, "allowed_hours", /not a range/],
  [{ run_at: "1h", allowed_hours: "08:00-25:00" }, "allowed_hours", /not a time of day/],
  [{ run_at: "1h", allowed_hours: "9-9" }, "allowed_hours", /ends when it begins/],
  [{ run_at: "1h", allowed_hours: "9-5" }, "allowed_hours", /ambiguous/],
  [{ run_at: "1h", allowed_hours: "1-5pm" }, "allowed_hours", /ambiguous/],
  [{ cron: "0 1,2 * * *", allowed_hours: "8-20" }, "allowed_hours", /nothing would fire/],
  [{ cron: "0 9 * * SUN", calendar_id }, "calendar_id", /nothing would fire/],
  [{ run_at: "2027-01-15 09:00", calendar_id }, "run_at", /on a day off/],
  [{ cron: "@daily", calendar_id: "ofice" }, "calendar_id", /no calendar "ofice"/],
  [{ cron: "@daily", on_day_off: "next" }, "on_day_off", /needs calendar_id/],
])("%j is refused for its %s", (timing, field, cause) => {
  const error = refusal({ timezone: "UTC", ...timing }, { workingDays: [office] });
  expect(error.field).toBe(field);
  expect(error.message).toMatch(cause);
});

test("restrictions are described", () => {
  const timing = { cron: "0 9 15 * *", calendar_id, on_day_off: "previous", allowed_hours: "8-20" };
  expect(describeCalendar(resolve(timing))).toBe(
    "At 09:00, on day 15 of the month, moved to the previous working day from days off in the calendar office, " +
      "only between 08:00 and 20:00 (UTC)",
  );
});

test("what cannot be read throws an ordinary error, and can still be described", () => {
  expect(() => nextOccurrence({ kind: "later" }, NOW)).toThrow(/cannot read a timing of the kind "later"/);
  expect(describeCalendar({ kind: "later" })).toMatch(/cannot read/);
  const { workingDays: _, ...stored } = resolve({ cron: "@daily", calendar_id });
  expect(() => nextOccurrence(stored, NOW)).toThrow(/"office" does not exist/);
});

test("occurrences are the pattern's times, each moved or dropped by itself", () => {
  const patterns = [
    [{ cron: "30 2 * * *" }, false],
    [{ cron: "0 21 * * SAT,WED" }, false],
    [{ every: "29h" }, false],
    [{ rrule: "FREQ=DAILY;INTERVAL=3;BYHOUR=1;BYMINUTE=30" }, false],
    [{ cron: "10,40 * * * *" }, true],
    [{ cron: "0 1,9,23 * * SUN,MON" }, true],
    [{ every: "137m" }, true],
  ];
  const setting = fc.record({
    pattern: fc.constantFrom(...patterns),
    zone: fc.constantFrom("Europe/Berlin", "America/Santiago", "Asia/Kolkata"),
    // Each is a few days before a clock change in one of the zones.
    from: fc.constantFrom("2027-03-24", "2027-10-27", "2027-03-31", "2027-09-01").map(date),
    offset: fc.integer({ min: 0, max: 5 * 86_400 }),
    holidays: fc.uniqueArray(fc.integer({ min: -2, max: 12 }), { maxLength: 4 }),
    weekdays: fc.constantFrom([1, 2, 3, 4, 5], [0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5, 6]),
    on_day_off: fc.constantFrom("skip", "previous", "next"),
    hours: fc.constantFrom(undefined, [8, 20], [22, 6], [14, 5], [0, 2], [4, 24]),
    followsWorkingDays: fc.constantFrom(true, true, false),
  });
  const property = fc.property(setting, ({ pattern: [timing, isFrequent], zone, from, on_day_off, hours, ...rest }) => {
    const holidays = rest.holidays.map((day) => from + day).sort((a, b) => a - b);
    const workingDays = [{ id: "c", revision: 0, weekdays: rest.weekdays, holidays, extra: [] }];
    const { followsWorkingDays } = rest;
    const options = { now: (from - 20) * DAY, workingDays, allowPast: true, followsWorkingDays };
    const works = (day) => rest.weekdays.includes(new Date(day * DAY).getUTCDay()) && !holidays.includes(day);
    const wallOf = (instant) => instant + DateTime.fromMillis(instant, { zone }).offset * 60_000;
    const firing = (time) => {
      const own = Math.floor(wallOf(time) / DAY);
      const [opens, closes] = hours ?? [0, 24];
      const lag = followsWorkingDays && closes < opens && wallOf(time) % DAY < closes * 3_600_000 ? 1 : 0;
      let day = own;
      if (on_day_off === "skip" && !works(day - lag)) return [];
      while (!works(day - lag)) day += on_day_off === "next" ? 1 : -1;
      const moved = day === own ? time : fromWall(wallOf(time) + (day - own) * DAY, zone);
      const hour = (wallOf(moved) % DAY) / 3_600_000;
      if (opens < closes ? hour >= opens && hour < closes : hour >= opens || hour < closes) return moved;
      if (isFrequent) return [];
      if (hour >= opens) day++;
      while (!works(day)) day++;
      return fromWall(day * DAY + opens * 3_600_000, zone);
    };
    const [after, until] = [from * DAY + rest.offset * 1000, (from + 9) * DAY];
    const plain = resolveCalendar({ ...timing, timezone: zone }, options);
    const all = occurrencesBetween(plain, (from - 9) * DAY, until + 9 * DAY, Infinity).flatMap(firing);
    const expected = [...new Set(all)].filter((at) => at > after && at <= until).sort((a, b) => a - b);

    const restrictions = { calendar_id: "c", on_day_off, allowed_hours: hours?.join("-") };
    const calendar = resolveCalendar({ ...timing, timezone: zone, ...restrictions }, options);
    expect(occurrencesBetween(calendar, after, until, Infinity)).toEqual(expected);
    expect(countOccurrences(calendar, after, until)).toEqual({
      count: expected.length,
      last: expected.at(-1) ?? null,
      beforeLast: expected.at(-2) ?? null,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 250 });
}, 120_000);
