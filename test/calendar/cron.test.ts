import { CronExpressionParser } from "cron-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkCron, cronOf, describeCalendar, resolveCalendar } from "../../src/calendar/index.js";
import { iso, NOW, preview, refusal, thrownBy } from "./support.js";

const inUtc = (cron, count = 40) => preview({ cron, timezone: "UTC" }, count);

test.each([
  ["5/15 * * * *", "5,20,35,50 * * * *"],
  ["0 22-2 * * *", "0 0,1,2,22,23 * * *"],
  ["0 22-4/3 * * *", "0 1,4,22 * * *"],
  ["0 0 * * FRI-MON", "0 0 * * 0,1,5,6"],
  ["0 0 * * FRI-TUE/2", "0 0 * * 0,2,5"],
  ["0 0 * * SAT-SUN", "0 0 * * 0,6"],
  ["0 0 * * 7-2", "0 0 * * 0,1,2"],
  ["0 0 30-2 * *", "0 0 1,2,30,31 * *"],
  ["0 0 1 nov-feb *", "0 0 1 1,2,11,12 *"],
  ["0 9 * * Monday, wednesday ,THURS", "0 9 * * 1,3,4"],
  ["0\u00a09 * * *\r\n", "0 9 * * *"],
  ["0 0 l * *", "0 0 L * *"],
  ["0 0 * * fril", "0 0 * * 5L"],
  ["0 0 1 * 0-6", "0 0 * * *"],
  ["0 0 */1 * MON", "0 0 * * *"],
  ["*/90 * * * *", "0 * * * *"],
  [" @Annually ", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@daily", "0 0 * * *"],
  ["0 0 0 1 1 ? 2030/50", "0 0 0 1 1 * 2030,2080,2130,2180"],
])("%j means %j", (cron, plain) => {
  expect(inUtc(cron)).toEqual(inUtc(plain));
});

test("a stepped day field is restricted, so either day field may match", () => {
  expect(inUtc("0 0 */10 * MON", 3)).toEqual(["2027-01-18T00:00:00Z", "2027-01-21T00:00:00Z", "2027-01-25T00:00:00Z"]);
});

test("a list may mix counted weekdays", () => {
  expect(inUtc("0 0 * * 1#1,1#3,5L", 3)).toEqual([
    "2027-01-18T00:00:00Z",
    "2027-01-29T00:00:00Z",
    "2027-02-01T00:00:00Z",
  ]);
});

test("the longest wait is found", () => {
  expect(preview({ cron: "0 0 * 2 0#5", timezone: "UTC" }, 2, Date.parse("2080-01-01T00:00Z"))).toEqual([
    "2088-02-29T00:00:00Z",
    "2128-02-29T00:00:00Z",
  ]);
});

test("a prefix gives the zone, ahead of the default", () => {
  const calendar = resolveCalendar({ cron: "CRON_TZ=asia/tokyo 0 9 * * *" }, { now: NOW, defaultTimezone: "UTC" });
  expect(calendar).toMatchObject({ timezone: "Asia/Tokyo", cron: "0 9 * * *" });
  expect(preview({ run_at: "TZ=Asia/Tokyo @daily", timezone: "Asia/Tokyo" }, 1)).toEqual(["2027-01-13T15:00:00Z"]);
  expect(refusal({ cron: "TZ=Asia/Tokyo @daily", timezone: "UTC" }).message).toMatch(/^timezone: UTC contradicts/);
  expect(refusal({ cron: "TZ=Mars @daily" })).toMatchObject({ code: "invalid_timezone", field: "cron" });
});

test.each([
  ["0 0 32W * *", /1 to 31/],
  ["0 0 1-5W * *", /not understood/],
  ["0 0 L-31 * *", /L-1 to L-30/],
  ["H/5 * * * *", /H is not supported/],
  ["0 24 * * *", /hour field.*0 to 23/],
  ["0 0 0 * *", /day of month field.*1 to 31/],
  ["0 0 * * 8", /weekday field.*SUN to SAT/],
  ["0 0 * * L", /weekday field/],
  ["0 0 * * 1#", /count after #/],
  ["0 0 * * 1-3#2", /not understood/],
  ["0 0 * MON *", /month field/],
  ["0 9 * * ? 2030", /year needs seven fields/],
  ["0 0 0 * * * 2031-2030", /runs backward/],
  ["*/1.5 * * * *", /whole number/],
  ["1-2-3 * * * *", /not understood/],
  ["@secondly", /not a macro/],
  ["@every 5m", /use the field every/],
  ["0 9 * *", /has 4 fields/],
  [`${"1,".repeat(200)}1 * * * *`, /longer than 256/],
])("%j is refused with its cause", (cron, cause) => {
  const error = thrownBy(() => checkCron(cron, "schedule.cron"));
  expect(error).toMatchObject({ code: "invalid_cron", field: "schedule.cron" });
  expect(error.message).toMatch(cause);
});

test("allowPast admits years that are over, but not a date that never exists", () => {
  const options = { now: NOW, allowPast: true };
  expect(cronOf(resolveCalendar({ cron: "0 0 0 1 1 * 2020", timezone: "UTC" }, options))).toBe("0 0 0 1 1 * 2020");
  expect(refusal({ cron: "0 0 30 2 *", timezone: "UTC" }, options).message).toMatch(/never fires/);
});

test.each([
  [{ cron: "0 9 * * mon-fri" }, "At 09:00, Monday through Friday (Europe/Berlin)"],
  [{ cron: "@daily" }, "At 00:00, every day (Europe/Berlin)"],
  [{ cron: "*/90 * * * *" }, "Every hour (Europe/Berlin)"],
  [{ cron: "*/5 * * * *", end_at: "2027-02-01" }, "Every 5 minutes, until Mon 2027-02-01 23:59:59 (Europe/Berlin)"],
  [{ run_at: "2027-03-01 08:00" }, "Once, on Mon 2027-03-01 08:00:00 (Europe/Berlin)"],
  [{ every: "90m" }, "Every 1 hour 30 minutes, from Wed 2027-01-13 12:50:31 (Europe/Berlin)"],
  [
    { frequency: "monthly", run_at: "2027-01-30 08:00" },
    "At 08:00, on day 30 of the month, or on the last day of a shorter month, from Sat 2027-01-30 08:00:00 (Europe/Berlin)",
  ],
])("%j is described", (timing, words) => {
  expect(describeCalendar(resolveCalendar({ ...timing, timezone: "Europe/Berlin" }, { now: NOW }))).toBe(words);
});

test("in UTC, occurrences are those of cron-parser's own iterator", () => {
  const field = (min, max, ...extras) => {
    const value = fc.integer({ min, max });
    const step = fc.integer({ min: 1, max: 12 });
    const range = fc.tuple(value, value).map(([a, b]) => `${Math.min(a, b)}-${Math.max(a, b)}`);
    return fc.oneof(
      fc.constantFrom("*", ...extras),
      range,
      fc.tuple(fc.oneof(fc.constant("*"), range, value), step).map((parts) => parts.join("/")),
      fc.uniqueArray(value, { minLength: 1, maxLength: 3 }).map(String),
      fc.constant("*"),
    );
  };
  const fields = fc.tuple(
    field(0, 59),
    field(0, 59),
    field(0, 23),
    field(1, 28, "L", "15,L", "?"),
    field(1, 12),
    field(0, 6, "5L", "7", "2#3", "0#5", "5-7"),
  );
  const instant = fc.integer({ min: NOW, max: NOW + 3e11 });
  const property = fc.property(fields, instant, (parts, now) => {
    const cron = parts.join(" ");
    const theirs = CronExpressionParser.parse(cron, { tz: "UTC", currentDate: new Date(now) }).take(4);
    expect(preview({ cron, timezone: "UTC" }, 4, now)).toEqual(theirs.map((date) => iso(date.getTime())));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
}, 60_000);
