// Timings made to be costly, for the test of the budget and for scripts/measure-calendar.ts.
import fc from "fast-check";
import type { Timing, WorkingDays } from "../../src/calendar/types.js";

const range = (length: number, first = 0): number[] => Array.from({ length }, (_, index) => first + index);
const signed = (max: number): number[] => range(max, 1).flatMap((number) => [number, -number]);
const stamp = (date: number): string => new Date(date * 86_400_000).toISOString().slice(0, 10).replaceAll("-", "");
/** 14 January 2027. */
const TOMORROW = 20_832;
const CODES = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const EVERY_COUNTED_DAY = CODES.flatMap((code) => signed(53).map((nth) => `${nth}${code}`)).join();

export const WORKING_DAYS: WorkingDays[] = [
  { id: "office", revision: 0, weekdays: [1, 2, 3, 4, 5], holidays: [], extra: [] },
  {
    id: "closed",
    revision: 0,
    weekdays: [1],
    holidays: range(3000, TOMORROW + 9).filter((date) => date % 350 !== 4),
    extra: [],
  },
];

/** One RDATE makes each legal, though the rule's own times all lie outside the hours. */
const afterOneRun = (rule: string): Timing => ({
  rrule: `RRULE:${rule};BYHOUR=1,2\nRDATE:20270301T120000`,
  allowed_hours: "08:00-20:00",
  timezone: "Europe/Berlin",
});
export const RARE_AND_CLOSED = afterOneRun("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=29;BYDAY=SU");
export const LONG_AND_CLOSED = afterOneRun(`FREQ=YEARLY;BYDAY=${EVERY_COUNTED_DAY};BYSETPOS=1,2`);

const maybe = (...parts: string[]): fc.Arbitrary<string> => fc.constantFrom("", ...parts);
const rrule = fc
  .tuple(
    fc.constantFrom(
      "DAILY",
      "DAILY;BYMONTH=2;BYMONTHDAY=29;BYDAY=SU",
      "DAILY;BYMONTHDAY=31;BYDAY=SU",
      "WEEKLY;BYMONTH=2;BYDAY=SA,SU",
      "MONTHLY;BYMONTH=3,10;BYDAY=-1SU",
      `MONTHLY;BYMONTHDAY=${signed(31)}`,
      `YEARLY;BYDAY=${EVERY_COUNTED_DAY}`,
      `YEARLY;BYYEARDAY=${signed(366)};BYWEEKNO=53`,
      `YEARLY;BYWEEKNO=${signed(53)};BYDAY=SU`,
    ),
    maybe("", ";INTERVAL=3", ";INTERVAL=997"),
    maybe(";BYHOUR=1,2", `;BYHOUR=${range(23, 1)};BYMINUTE=${range(60)}`),
    maybe("", ";BYSETPOS=-1", `;BYSETPOS=${signed(366)}`),
    maybe("", "", ";COUNT=10000"),
    maybe("\nRDATE:20270301T120000", `\nRDATE:${range(900, TOMORROW).map(stamp)}`),
    maybe("", `\nEXDATE:${range(900, TOMORROW + 1).map(stamp)}`),
  )
  .map((parts) => ({ rrule: `RRULE:FREQ=${parts.join("")}` }));
const cron = fc
  .tuple(
    fc.constantFrom("* * *", "* * 1-22", "0 0 1,2", `${range(30, 1).map((step) => `*/${step}`)} 0 3`),
    fc.constantFrom("* * *", "* 2 SUN#5", "* 3,10 SUNL", "* * SAT", `${range(31, 1).map((day) => `${day}W`)} 2 *`),
  )
  .map((fields) => ({ cron: fields.join(" ") }));
const every = fc.constantFrom("1s", "7s", "86399s", "1d", "7d").map((interval) => ({ every: interval }));

export const costlyTiming: fc.Arbitrary<Timing> = fc
  .tuple(
    fc.oneof({ arbitrary: rrule, weight: 4 }, { arbitrary: cron, weight: 2 }, every),
    fc.constantFrom("UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"),
    fc.constantFrom(undefined, "08:00-20:00", "11:59-12:01"),
    fc.constantFrom(undefined, "office", "closed"),
    fc.constantFrom("skip", "next", "previous"),
  )
  .map(([pattern, timezone, allowed_hours, calendar_id, onDayOff]) => ({
    ...pattern,
    timezone,
    allowed_hours,
    calendar_id,
    on_day_off: calendar_id && onDayOff,
  }));
