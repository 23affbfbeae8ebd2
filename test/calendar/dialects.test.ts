import { expect, test } from "vitest";
import {
  checkCron,
  patchTiming,
  refuseAmbiguous,
  resolveCalendar,
  resolveZone,
  reviseCalendar,
  timingFrom,
  timingWarnings,
} from "../../src/calendar/index.js";
import { pinTiming } from "../../src/calendar/input/pin.js";
import { NOW, preview, refusal, thrownBy, upcoming } from "./support.js";

const timezone = "UTC";

/** As a new schedule's timing is read. */
function readNew(given) {
  const timing = { ...given, timezone };
  const calendar = resolveCalendar(timing, { now: NOW });
  refuseAmbiguous(timing);
  return { timing, calendar };
}

test.each([
  ["15W", ["01-15", "02-15", "03-15", "04-15", "05-14", "06-15", "07-15", "08-16"]],
  ["1W", ["02-01", "03-01", "04-01", "05-03"]],
  ["31W", ["01-29", "03-31", "05-31", "07-30"]],
  ["lw", ["01-29", "02-26", "03-31", "04-30"]],
  ["L-3", ["01-28", "02-25", "03-28", "04-27"]],
  ["L-1W,14", ["01-14", "01-29", "02-14", "02-26"]],
])("the day %s", (day, dates) => {
  expect(preview({ cron: `0 9 ${day} * *`, timezone }, dates.length)).toEqual(dates.map((d) => `2027-${d}T09:00:00Z`));
});

test.each([
  ["0 9 * * FRI#L", { cron: "0 9 * * FRIL" }],
  ["0 9 * * 5#l", { cron: "0 9 * * FRIL" }],
  ["cron(0 12 ? * 2-6 *)", { cron: "0 12 * * MON-FRI" }],
  ["cron(0/15 * * * ? *)", { cron: "*/15 * * * *" }],
  [" Cron( 15 10 ? * 6L 2028-2029 ) ", { cron: "0 15 10 * * FRIL 2028-2029" }],
  ["rate(5 minutes)", { every: "5m" }],
  ["rate(1 day)", { every: "24h" }],
])("%j means %j", (cron, plain) => {
  checkCron(cron, "cron");
  expect(preview({ cron, timezone }, 9)).toEqual(preview({ ...plain, timezone }, 9));
  expect(preview({ run_at: cron, timezone }, 9)).toEqual(preview({ ...plain, timezone }, 9));
});

test.each([
  ["0 12 * * ? *", "0 12 * * *"],
  ["0/15 * * * ? *", "0/15 * * * *"],
  ["0 12 ? * 2-6 *", "0 12 * * MON-FRI"],
  ["0 18 ? * MON-FRI *", "0 18 * * MON-FRI"],
])("EventBridge's %j is refused, and offered as %j", (cron, ours) => {
  const error = thrownBy(() => readNew({ cron }));
  expect(error.code).toBe("invalid_cron");
  expect(error.message).toContain("EventBridge");
  expect(error.message).toContain(`Write "${ours}"`);
});

test("such an expression that is already stored goes on, warns, and can be exported", () => {
  const timing = { cron: "0 12 * * ? *", timezone };
  const calendar = { kind: "cron", ...timing, startAt: null, endAt: null };
  const revise = (change) =>
    reviseCalendar({ timing, calendar, lastOccurrence: null }, { ...timing, ...change }, { now: NOW });
  const hourly = ["2027-01-13T11:12:00Z", "2027-01-13T12:12:00Z"];
  expect(upcoming(revise({ end_at: "2031-01-01" }), 2)).toEqual(hourly);
  expect(timingWarnings(timing, calendar, NOW)).toMatchObject([{ code: "cron_dialect" }]);
  expect(preview(pinTiming(timing, calendar, NOW), 2)).toEqual(hourly);
  expect(thrownBy(() => refuseAmbiguous({ cron: "0 13 * * ? *" }, timing)).code).toBe("invalid_cron");
  refuseAmbiguous({ run_at: " 0 12 *  * ? *" }, timing);
});

test.each([
  [{ cron: "0 0 12 ? * 2-6" }, `"MON-FRI" for Quartz's days, or "TUE-SAT" for Spring's`],
  [{ cron: "0 0 12 ? * 6#3,7L 2030" }, `"FRI#3,SATL" for Quartz's days, or "SAT#3,SUNL"`],
  [{ run_at: "0 12 ? * 1" }, `"SUN" for Quartz's days, or "MON"`],
  [{ cron: "*/90 * * * *" }, "use the field every"],
  [{ cron: "cron(0 */36 * * ? *)" }, "use the field every"],
  [{ cron: "0 9 * * */8" }, "rrule with INTERVAL"],
  [{ custom_cron: "0 17 * * FRI/2" }, "FREQ=WEEKLY;INTERVAL=2"],
  [{ cron: "0 9 */2 * MON" }, "1-31/2"],
  [{ every: "1M" }, "Write m for minutes"],
  [{ every: "1M 15d" }, "Write m for minutes"],
  [{ cron: "rate(1M)" }, "Write m for minutes"],
  [{ run_at: "In 3 M" }, "Write m for minutes"],
  [{ every: "1s", end_at: "+6M" }, "Write m for minutes"],
])("%j is refused with the advice %s", (given, advice) => {
  const { field, message } = thrownBy(() => readNew(given));
  expect([field, message]).toEqual([Object.keys(given).at(-1), expect.stringContaining(advice)]);
});

test.each([
  [{ cron: "0 0 12 ? * MON#2" }, []],
  [{ cron: "0 0 12 ? * 0-4" }, []],
  [{ cron: "cron(0 12 ? * 2-6 *)" }, []],
  [{ cron: "0 12 * * 2-6" }, []],
  [{ cron: "0 9 1-7 * MON" }, ["cron_either_day"]],
  [{ cron: "*/60 */24 * * *" }, []],
  [{ run_at: "1 Mar 2031 08:00 +0100" }, []],
  [{ run_at: "8 AM" }, []],
  [{ every: "5 MIN" }, []],
  [{ every: "1H30M" }, []],
  [{ run_at: "PT5M" }, []],
  [{ rrule: "FREQ=DAILY" }, ["rrule_without_time"]],
  [{ rrule: "FREQ=DAILY;BYHOUR=9" }, []],
])("%j warns of %j", (given, codes) => {
  const { timing, calendar } = readNew(given);
  expect(timingWarnings(timing, calendar, NOW).map(({ code }) => code)).toEqual(codes);
});

test.each([
  "2031-03-01T08:00+01:00[Europe/Paris]",
  "2031-03-01T08:00[Europe/Paris]",
  "2031-03-01T07:00Z[UTC]",
  "2031-03-01T08:00:00+01:00[Europe/Paris][u-ca=iso8601]",
  "2031-03-01 08:00:00 Europe/Paris",
  "Sat, 01 Mar 2031 07:00:00 GMT",
  "1 Mar 2031 08:00 +0100",
  "Sat, 1 Mar 2031 08:00:00 +0100 (CET)",
  "Saturday, 01-Mar-2031 07:00:00 UTC",
  "2031-03-01 08:00:00 +0100 CET",
  "2031-03-01 07:00:00.000000000 +0000 UTC m=+0.000012",
  "2031-03-01 04:00:00 -0300 -03",
  "Sat Mar 01 2031 08:00:00 GMT+0100 (Central European Standard Time)",
  "Sat Mar  1 07:00:00 UTC 2031",
  "Sat Mar 01 07:00:00 +0000 2031",
  "March 1st, 2031 at 7:00 AM UTC",
  "20310301T070000Z",
  "1930114800",
  1930114800,
  1930114800000,
  "1930114799.5",
])("%j is one instant", (run_at) => {
  expect(preview(timingFrom({ run_at }))).toEqual(["2031-03-01T07:00:00Z"]);
});

test.each([
  ["Mon, 01 Mar 2031 07:00:00 GMT", /is a Saturday, not a Monday/],
  ["2031-03-01T08:00+05:00[Europe/Paris]", /offset that Europe\/Paris does not have/],
  ["Sat Mar 01 07:00:00 CST 2031", /is not a time|zone's name/],
  ["193011480", /10 or 13 digits/],
  ["P0Y1M0DT0H0M0S", /length varies/],
])("%j is refused with its cause", (run_at, cause) => {
  expect(refusal({ run_at, timezone }).message).toMatch(cause);
});

test("a duration may spell out its empty units", () => {
  expect(preview({ run_at: "P0Y0M0DT0H30M0S" })).toEqual(preview({ run_at: "30m" }));
});

test.each([
  ["Eastern Standard Time", "America/New_York"],
  [" w. europe  standard time", "Europe/Berlin"],
  ["Central Standard Time (Mexico)", "America/Mexico_City"],
  ["Russia Time Zone 3", "Europe/Samara"],
])("the Windows zone %j is %s", (name, zone) => {
  expect(resolveZone(name, "timezone")).toBe(zone);
});

test.each([
  { cron: "CRON_TZ = Asia/Tokyo 0 9 * * *" },
  { rrule: ["DTSTART;TZID=Asia/Tokyo:20270101T090000", "RRULE:FREQ=DAILY"] },
])("the zone that %j names replaces the stored one in a patch", (patch) => {
  const timing = { cron: "@daily", timezone };
  const patched = patchTiming({ timing, calendar: resolveCalendar(timing, { now: NOW }) }, patch);
  expect(preview(timingFrom(patched), 1)).toEqual(["2027-01-14T00:00:00Z"]);
});
