import fc from "fast-check";
import { expect, test } from "vitest";
import { countOccurrences, nextOccurrence, resolveCalendar } from "../../src/calendar/index.js";
import { upcoming } from "./support.js";

const DAY = 86_400_000;
const stamp = (instant) => new Date(instant).toISOString().replace(/[-:]|\.000/g, "");

test("counting by the day agrees with stepping, where moved days, bounds and clock changes meet", () => {
  const instant = fc.integer({ min: -4 * 144, max: 4 * 144 }).map((tenMinutes) => tenMinutes * 600_000);
  const setting = fc.record({
    pattern: fc.constantFrom(
      { cron: "10,40 * * * *" },
      { cron: "15,45 0,2,23 * * *" },
      { cron: "*/20 0-3,23 * * SAT,SUN" },
      { every: "47m" },
      { every: "1h" },
      { rrule: "FREQ=DAILY;BYHOUR=0,2,3,23;BYMINUTE=0,30" },
      { rrule: "FREQ=WEEKLY;BYDAY=SA,SU,MO;BYHOUR=2,3,9;BYSETPOS=1,3,4,5,-1" },
    ),
    // The clocks change on each of these days, in Santiago at midnight and on Lord Howe by half an hour.
    place: fc.constantFrom(
      ["Europe/Berlin", "2027-03-28"],
      ["Europe/Berlin", "2027-10-31"],
      ["America/Santiago", "2027-04-04"],
      ["America/Santiago", "2027-09-05"],
      ["Australia/Lord_Howe", "2027-10-03"],
    ),
    weekdays: fc.constantFrom([1, 2, 3, 4, 5], [0, 1, 2, 3, 4], [3, 6], [0]),
    on_day_off: fc.constantFrom(undefined, "skip", "previous", "next", "previous", "next"),
    allowed_hours: fc.constantFrom(undefined, undefined, "02:30-20:00", "22:00-03:15"),
    start: fc.option(instant, { freq: 2 }),
    end: fc.option(instant, { freq: 2 }),
    listed: fc.array(instant, { minLength: 4, maxLength: 4 }),
  });
  const property = fc.property(
    setting,
    ({ pattern, place: [timezone, day], weekdays, start, end, listed, ...rest }) => {
      const change = Date.parse(day);
      const [after, until] = [change - 5 * DAY, change + 5 * DAY];
      const [a, b, c, d] = listed.map((offset) => stamp(change + offset));
      const timing = {
        ...pattern,
        ...rest,
        timezone,
        rrule: pattern.rrule && `RRULE:${pattern.rrule}\nRDATE:${a},${b}\nEXDATE:${c},${d}`,
        calendar_id: rest.on_day_off && "c",
        start_at: start === null ? undefined : stamp(change + start),
        end_at: end === null || end < (start ?? end) ? undefined : stamp(change + end),
      };
      const workingDays = [{ id: "c", revision: 0, weekdays, holidays: [], extra: [] }];
      const calendar = resolveCalendar(timing, { now: change - 20 * DAY, workingDays, allowPast: true });
      let stepped = 0;
      for (let at = nextOccurrence(calendar, after, until); at !== null; at = nextOccurrence(calendar, at, until))
        stepped++;
      expect(countOccurrences(calendar, after, until).count).toBe(stepped);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
}, 120_000);

test("times that are moved into the gap of a clock change all fire, later by its length", () => {
  const workingDays = [{ id: "sundays", revision: 0, weekdays: [0], holidays: [], extra: [] }];
  const timing = { cron: "20,40 2 * * MON", calendar_id: "sundays", on_day_off: "previous", timezone: "Europe/Berlin" };
  const now = Date.parse("2027-03-27T12:00Z");
  expect(upcoming(resolveCalendar(timing, { now, workingDays }), 2, now)).toEqual([
    "2027-03-28T01:20:00Z",
    "2027-03-28T01:40:00Z",
  ]);
});
