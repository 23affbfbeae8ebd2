import { describe, expect, test } from "vitest";
import { cronOf, parseDelay, parseInstant, resolveCalendar } from "../../src/calendar/index.js";
import { iso, NOW, preview, refusal, thrownBy } from "./support.js";

const timezone = "America/New_York";

describe("run_at", () => {
  test.each([
    ["45s", "2027-01-13T10:21:16Z"],
    ["now", "2027-01-13T10:20:31Z"],
    [" In 2 Days ", "2027-01-15T10:20:31Z"],
    ["1 h 30 m 10 s", "2027-01-13T11:50:41Z"],
    ["2027-03-01 08:00", "2027-03-01T13:00:00Z"],
    [" 2027-03-01t08:00:15 ", "2027-03-01T13:00:15Z"],
    ["2027/3/1  8:30 PM", "2027-03-02T01:30:00Z"],
    ["2027-03-01 at 12am", "2027-03-01T05:00:00Z"],
    ["2027-03-01", "2027-03-01T05:00:00Z"],
    ["2028-02-29T08:00z", "2028-02-29T08:00:00Z"],
    ["2027-03-01T08:00:00.001Z", "2027-03-01T08:00:01Z"],
    ["2027-03-01T08:00:00+05:45", "2027-03-01T02:15:00Z"],
    ["2027-03-01 08:00:00 -0800", "2027-03-01T16:00:00Z"],
    ["2027-03-01 08:00:00+00", "2027-03-01T08:00:00Z"],
    ["2027-03-01 08:00 UTC", "2027-03-01T08:00:00Z"],
    ["08:00", "2027-01-13T13:00:00Z"],
    ["5:20", "2027-01-14T10:20:00Z"],
    ["2027-03-14 02:30", "2027-03-14T07:30:00Z"],
    ["2027-11-07 01:30", "2027-11-07T05:30:00Z"],
    ["9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"],
  ])("%j fires once, at %s", (run_at, instant) => {
    expect(preview({ run_at, timezone })).toEqual([instant]);
  });

  test("a cron expression recurs", () => {
    expect(preview({ run_at: "0 8 * * *", timezone }, 2)).toEqual(["2027-01-13T13:00:00Z", "2027-01-14T13:00:00Z"]);
    expect(refusal({ run_at: "0 25 * * *", timezone })).toMatchObject({ code: "invalid_cron", field: "run_at" });
  });

  test("a delay of nothing is still ahead on a whole second", () => {
    expect(preview({ run_at: "0s" }, 1, NOW - 400)).toEqual(["2027-01-13T10:20:31Z"]);
  });

  test.each([
    ["2031-02-30 08:00", /has 28 days/],
    ["2031-13-01", /no month 13/],
    ["03/04/2031", /ambiguous/],
    ["3.4.31 08:00", /ambiguous/],
    ["12031-01-01", /1970 to 9999/],
    ["9999-12-31 23:00", /after the year 9999/],
    ["2031-01-01 24:00", /not a time of day/],
    ["2031-01-01 13:00 pm", /not a time of day/],
    ["2031-01-01T08:00+25:00", /impossible offset/],
    ["2031-01-01 08:00 EST", /zone's name/],
    ["08:00Z", /no date/],
    ["18000", /bare number/],
    ["-5m", /backward/],
    ["2 months", /length varies/],
    ["P1M", /length varies/],
    ["1h 2h", /twice/],
    ["99999999d", /100 years/],
    ["every 5m", /not a time/],
    ["1h30", /not a time/],
    ["soon", /not a time/],
    [" ", /not a time/],
    ["9".repeat(1e6), /too long/],
  ])("case %# is refused with its cause", (run_at, cause) => {
    const error = refusal({ run_at, timezone });
    expect(error).toMatchObject({ code: "invalid_time", field: "run_at" });
    expect(error.message).toMatch(cause);
  });

  test("a past one-off is told the present in both zones, unless it is allowed", () => {
    const timing = { run_at: "2027-01-13 05:00", timezone };
    expect(refusal(timing)).toMatchObject({ code: "time_in_past", field: "run_at" });
    expect(refusal(timing).message).toContain("now 2027-01-13T10:20:30Z (Wed 2027-01-13 05:20:30 in America/New_York)");
    expect(iso(resolveCalendar(timing, { now: NOW, allowPast: true }).at)).toBe("2027-01-13T10:00:00Z");
  });
});

describe("frequency", () => {
  test.each([
    ["once", "1h", ["2027-01-13T11:20:31Z"]],
    ["Every Minute", undefined, ["2027-01-13T10:21:00Z", "2027-01-13T10:22:00Z"]],
    ["hourly", undefined, ["2027-01-13T11:20:00Z", "2027-01-13T12:20:00Z"]],
    ["hourly", "08:45", ["2027-01-13T10:45:00Z", "2027-01-13T11:45:00Z"]],
    [" DAILY ", undefined, ["2027-01-14T10:20:00Z", "2027-01-15T10:20:00Z"]],
    ["daily", "08:00", ["2027-01-13T13:00:00Z", "2027-01-14T13:00:00Z"]],
    ["daily", "2h", ["2027-01-13T12:20:31Z", "2027-01-14T12:20:31Z"]],
    ["daily", "2027-03-14 02:30", ["2027-03-14T07:30:00Z", "2027-03-15T06:30:00Z"]],
    ["daily", "2027-03-13T14:00:00Z", ["2027-03-13T14:00:00Z", "2027-03-14T13:00:00Z"]],
    ["weekly", "04:00", ["2027-01-20T09:00:00Z", "2027-01-27T09:00:00Z"]],
    ["weekly", "2026-12-04 08:00", ["2027-01-15T13:00:00Z", "2027-01-22T13:00:00Z"]],
    ["monthly", undefined, ["2027-02-13T10:20:00Z", "2027-03-13T10:20:00Z"]],
  ])("%j with run_at %j", (frequency, run_at, next) => {
    expect(preview({ frequency, run_at, timezone }, 2)).toEqual(next);
  });

  test.each([
    ["2028-01-31", ["2028-01-31", "2028-02-29", "2028-03-31", "2028-04-30"]],
    ["2028-01-30", ["2028-01-30", "2028-02-29", "2028-03-30", "2028-04-30"]],
    ["2027-01-29", ["2027-01-29", "2027-02-28", "2027-03-29", "2027-04-29"]],
    ["2027-02-28", ["2027-02-28", "2027-03-28", "2027-04-28", "2027-05-28"]],
  ])("monthly from %s fires in every month", (run_at, days) => {
    expect(preview({ frequency: "monthly", run_at, timezone }, 4).map((next) => next.slice(0, 10))).toEqual(days);
  });

  test.each([
    [{ frequency: "weekly", run_at: "08:30" }, "30 8 * * 3"],
    [{ frequency: "custom", custom_cron: "0 9 * * *" }, "0 9 * * *"],
    [{ frequency: "custom", cron: "0 9 * * *" }, "0 9 * * *"],
    [{ custom_cron: "@daily" }, "0 0 * * *"],
    [{ cron: "0 9 * * *", run_at: "", every: " ", end_at: "" }, "0 9 * * *"],
    [{ every: "1h" }, null],
    [{ run_at: "1h" }, null],
  ])("the cron of %j is %j", (timing, cron) => {
    expect(cronOf(resolveCalendar({ ...timing, timezone }, { now: NOW }))).toBe(cron);
  });
});

describe("every and bounds", () => {
  test.each([
    [{ every: "90m" }, ["2027-01-13T11:50:31Z", "2027-01-13T13:20:31Z", "2027-01-13T14:50:31Z"]],
    [{ every: "Every hour", end_at: "2h" }, ["2027-01-13T11:20:31Z", "2027-01-13T12:20:31Z"]],
    [{ every: "1h", start_at: "2020-01-01T00:15Z", end_at: "2h" }, ["2027-01-13T11:15:00Z", "2027-01-13T12:15:00Z"]],
    [
      { every: "1d", start_at: "2027-03-13 09:00", end_at: "2027-03-14" },
      ["2027-03-13T14:00:00Z", "2027-03-14T14:00:00Z"],
    ],
    [
      { cron: "0 9 * * *", start_at: "2027-02-01 09:00", end_at: "2027-02-02T14:00:00Z" },
      ["2027-02-01T14:00:00Z", "2027-02-02T14:00:00Z"],
    ],
    [
      { cron: "0 0,23 * * *", start_at: "2027-02-01", end_at: "2027-02-01" },
      ["2027-02-01T05:00:00Z", "2027-02-02T04:00:00Z"],
    ],
  ])("%j", (timing, next) => {
    expect(preview({ ...timing, timezone })).toEqual(next);
  });

  test("allowPast admits an end that has passed", () => {
    const calendar = resolveCalendar({ every: "1h", end_at: "2020-01-01T00:00Z" }, { now: NOW, allowPast: true });
    expect(iso(calendar.endAt)).toBe("2020-01-01T00:00:00Z");
  });
});

test.each([
  [{}, "invalid_input", undefined],
  [{ cron: "@daily", run_at: "1h" }, "invalid_input", "run_at"],
  [{ cron: "@daily", every: "1h" }, "invalid_input", "every"],
  [{ cron: "@daily", frequency: "daily" }, "invalid_input", "frequency"],
  [{ run_at: "@daily", frequency: "once" }, "invalid_input", "frequency"],
  [{ custom_cron: "@daily", frequency: "weekly" }, "invalid_input", "frequency"],
  [{ every: "1h", frequency: "hourly" }, "invalid_input", "every"],
  [{ frequency: "custom" }, "invalid_input", "custom_cron"],
  [{ frequency: "once" }, "invalid_input", "run_at"],
  [{ frequency: "yearly" }, "invalid_input", "frequency"],
  [{ run_at: "1h", start_at: "1m" }, "invalid_input", "start_at"],
  [{ run_at: "1h", end_at: "2h" }, "invalid_input", "end_at"],
  [{ frequency: "custom", custom_cron: "0 0 30 2 *" }, "invalid_cron", "custom_cron"],
  [{ every: "0s" }, "invalid_time", "every"],
  [{ every: "1500ms" }, "invalid_time", "every"],
  [{ every: "30" }, "invalid_time", "every"],
  [{ every: "1h", end_at: "30m" }, "invalid_time", "end_at"],
  [{ every: "1h", start_at: "2d", end_at: "1d" }, "invalid_time", "end_at"],
  [{ every: "1h", end_at: "2027-01-01" }, "time_in_past", "end_at"],
  [{ cron: "0 0 0 1 1 * 2030", start_at: "2031-01-01" }, "invalid_time", "start_at"],
])("%j is refused as %s of %s", (timing, code, field) => {
  expect(refusal({ ...timing, timezone })).toMatchObject({ code, field });
});

test.each([
  { cron: "@hourly" },
  { frequency: "every_minute" },
  { run_at: "2031-01-01 08:00" },
  { run_at: "08:00" },
  { every: "1h", end_at: "2031-01-01" },
])("%j needs a zone, which the default can give", (timing) => {
  expect(refusal(timing)).toMatchObject({ code: "invalid_timezone", field: "timezone" });
  expect(resolveCalendar(timing, { now: NOW, defaultTimezone: "asia/tokyo" }).timezone).toBe("Asia/Tokyo");
});

test.each([{ run_at: "1h" }, { run_at: "2031-01-01T08:00Z" }, { every: "1h" }])("%j needs no zone", (timing) => {
  expect(resolveCalendar(timing, { now: NOW }).timezone).toBeNull();
});

test.each([
  "90m",
  "1h30m",
  " 1H  30M ",
  "1.5 hours",
  "in 90 minutes",
  "1 hr, 30 mins",
  "an hour and 30 minutes from now",
  "+5400s",
  "PT1H30M",
])("%j is 90 minutes", (text) => {
  expect(parseDelay(text, "every")).toBe(5_400_000);
});

test("an instant in a query may be past, and keeps its milliseconds", () => {
  expect(iso(parseInstant("2020-01-01T08:00:00.1239+01:00", "from", { now: NOW }))).toBe("2020-01-01T07:00:00.123Z");
  expect(iso(parseInstant("2020-01-01", "from", { now: NOW, timezone }))).toBe("2020-01-01T05:00:00Z");
  expect(thrownBy(() => parseInstant("2020-01-01 08:00", "from", { now: NOW })).message).toMatch(/^from: .*no offset/);
});
