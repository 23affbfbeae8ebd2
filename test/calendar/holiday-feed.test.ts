import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readDays, showDays } from "../../src/calendar/working-time/day-lists.js";
import { readFeed } from "../../src/calendar/working-time/holiday-feed.js";
import { NOW, thrownBy } from "./support.js";

const sample = readFileSync(new URL("../fixtures/holidays.ics", import.meta.url), "utf8");
const feedOf = (...events) =>
  ["BEGIN:VCALENDAR", ...events.map((lines) => `BEGIN:VEVENT\n${lines}\nEND:VEVENT`), "END:VCALENDAR"].join("\n");
const read = (ics, lists = {}) => showDays(readDays({ ics, ...lists }, readFeed(ics, NOW)));

test.each([
  ["as it is", sample],
  ["with a byte-order mark and CRLF", `\uFEFF${sample.replaceAll("\n", "\r\n")}`],
  ["with blank lines around it", `\n\n${sample}\n\n`],
  [
    "with dates that do not say so, and empty rules",
    sample.replaceAll(";VALUE=DATE", "").replace("UID", "RRULE:\nUID"),
  ],
  ["twice over", sample + sample],
])("a feed %s gives its days off, and names what it left out", (_, ics) => {
  expect(read(ics).holidays).toEqual(["2031-05-01", "2031-10-03", "2031-12-25", "2031-12-26"]);
  expect(readFeed(ics, NOW).warnings).toMatchObject([{ detail: expect.stringMatching(/observances.*"Muttertag"/) }]);
});

test.each([
  ["DTSTART;TZID=Pacific Standard Time:20310704T000000\nDTEND;TZID=Pacific Standard Time:20310705T000000", ["07-04"]],
  ["DTSTART:20310703T220000Z\nDTEND:20310704T220000Z", ["07-04"]],
  ["DTSTART:20310704T000000\nDTEND:20310704T235959", ["07-04"]],
  ["DTSTART;VALUE=DATE:20310704\nDURATION:P2D", ["07-04", "07-05"]],
  ["DTSTART;VALUE=DATE:20101125\nRRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH", ["11-27"]],
  ["DTSTART;VALUE=DATE:16010704\nRRULE:FREQ=YEARLY", ["07-04"]],
  ["DTSTART;VALUE=DATE:20280229\nRRULE:FREQ=YEARLY", []],
  ["DTSTART;VALUE=DATE:20300704\nRRULE:FREQ=YEARLY;UNTIL=20320704\nEXDATE:20310704\nRDATE:20310707", ["07-07"]],
])("%j is off in 2031 on %j", (lines, days) => {
  expect(read(feedOf(lines)).holidays.filter((date) => date.startsWith("2031"))).toEqual(days.map((d) => `2031-${d}`));
});

test("a moved, a cancelled and a short event are no days off", () => {
  const ics = feedOf(
    "UID:a\nDTSTART;VALUE=DATE:20300704\nRRULE:FREQ=YEARLY;COUNT=2",
    "UID:a\nRECURRENCE-ID;VALUE=DATE:20310704\nDTSTART;VALUE=DATE:20310707",
    "DTSTART;VALUE=DATE:20310801\nSTATUS:CANCELLED",
    "SUMMARY:Party\nDTSTART:20311219T170000\nDTEND:20311219T230000",
  );
  expect(read(ics).holidays).toEqual(["2030-07-04", "2031-07-07"]);
  expect(readFeed(ics, NOW).warnings[0].detail).toMatch(/shorter than a day.*"Party"/);
});

test("a feed may name working days, and the lists have the last word", () => {
  const ics = feedOf(
    "DTSTART;VALUE=DATE:20311001\nDTEND;VALUE=DATE:20311003\nX-APPLE-SPECIAL-DAY:WORK-HOLIDAY",
    "DTSTART;VALUE=DATE:20311011\nX-APPLE-SPECIAL-DAY:ALTERNATE-WORKDAY",
    "DTSTART;VALUE=DATE:20311008\nSUMMARY:寒露",
  );
  expect(read(ics)).toMatchObject({ holidays: ["2031-10-01", "2031-10-02"], extra_working_days: ["2031-10-11"] });
  expect(
    read(ics, { holidays: ["2031-10-11"], extra_working_days: ["20311002"], working_days: ["sun-Thursday"] }),
  ).toEqual({
    working_days: ["MON", "TUE", "WED", "THU", "SUN"],
    holidays: ["2031-10-01", "2031-10-11"],
    extra_working_days: ["2031-10-02"],
  });
});

test.each([
  ["https://example.com/holidays.ics", /is an address/],
  ["<html>Sign in</html>", /no BEGIN:VCALENDAR/],
  [sample.slice(0, 300), /not a whole \.ics file/],
  [feedOf(), /holds no holiday/],
  [feedOf("SUMMARY:Leap\nDTSTART;VALUE=DATE:20310229"), /"Leap".*no date/],
  [feedOf("SUMMARY:Lost"), /"Lost".*no DTSTART/],
  [feedOf("DTSTART;VALUE=DATE:20270101\nRRULE:FREQ=DAILY"), /over 3000 dates/],
  [feedOf("DTSTART;VALUE=DATE:20310101\nDTEND;VALUE=DATE:20330101"), /no working day for over a year/],
])("case %# is refused with its cause", (ics, cause) => {
  const error = thrownBy(() => read(ics));
  expect(error).toMatchObject({ field: "ics", status: 400 });
  expect(error.message).toMatch(cause);
});
