import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readFeed } from "../../src/calendar/feed/read.js";
import { readDays, readHolidayNames, showDays } from "../../src/calendar/working-time/day-lists.js";
import { NOW, thrownBy } from "./support.js";

const sample = readFileSync(new URL("../fixtures/holidays.ics", import.meta.url), "utf8");
const feedOf = (...events) =>
  ["BEGIN:VCALENDAR", ...events.map((lines) => `BEGIN:VEVENT\n${lines}\nEND:VEVENT`), "END:VCALENDAR"].join("\n");
const read = (ics, lists = {}) => showDays(readDays({ ics, ...lists }, readFeed(ics, NOW, lists)));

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
  ["DTSTART;TZID=Europe/Berlin:20311222T090000\nDTEND;TZID=Europe/Berlin:20311224T170000", ["12-22", "12-23", "12-24"]],
  ["DTSTART:20311222T170000\nDTEND:20311225T080000", ["12-23", "12-24"]],
  ["DTSTART:20310205T110000Z\nDTEND:20310206T110000Z", ["02-06"]],
  ["DTSTART:20310205T100000Z\nDTEND:20310206T100000Z", ["02-05"]],
  ["DTSTART;VALUE=DATE:20310101\nDTEND:20310101T050001Z", ["01-01"]],
  ["DTSTART;VALUE=DATE:20310101\nDTEND:20310102T050001Z", ["01-01"]],
  ["DTSTART;VALUE=DATE:20300101\nRRULE:FREQ=YEARLY\nRRULE:FREQ=YEARLY;BYMONTH=5", ["01-01", "05-01"]],
  ["DTSTART;VALUE=DATE:20310310\nSUMMARY:Non-working day", ["03-10"]],
  ["DTSTART;VALUE=DATE:20310310\nSUMMARY:Выходной день — рабочий день перенесён", ["03-10"]],
  ["DTSTART;VALUE=DATE:20310310\nSUMMARY:停止上班", ["03-10"]],
  ["DTSTART;VALUE=DATE:20310310\nDESCRIPTION:Public Holiday - A Christian observance.", ["03-10"]],
])("%j is off in 2031 on %j", (lines, days) => {
  expect(read(feedOf(lines)).holidays.filter((date) => date.startsWith("2031"))).toEqual(days.map((d) => `2031-${d}`));
});

test.each([
  ["Pacific/Auckland", "DTSTART:20310205T110000Z\nDTEND:20310206T110000Z", ["2031-02-06"]],
  ["Asia/Manila", "DTSTART:20310424T040000Z\nDTEND:20310425T035900Z", ["2031-04-24"]],
  ["Pacific/Pago_Pago", "DTSTART:20310205T110000Z\nDTEND:20310206T110000Z", ["2031-02-05"]],
  ["Pacific/Auckland", "DTSTART:20310205T000000Z\nDTEND:20310206T000000Z", ["2031-02-05"]],
  ["Pacific/Auckland", "DTSTART:20310204T200000Z\nDTEND:20310206T040000Z", ["2031-02-05", "2031-02-06"]],
])("in a feed for %s, %j is off on %j", (zone, lines, dates) => {
  expect(read(feedOf(lines).replace("\n", `\nX-WR-TIMEZONE:${zone}\n`)).holidays).toEqual(dates);
});

test("an event from before 1970 keeps its beat, and gives no date once it has ended", () => {
  const ics = feedOf(
    "DTSTART;VALUE=DATE:19370120\nRRULE:FREQ=YEARLY;INTERVAL=4",
    "DTSTART;VALUE=DATE:19190530\nRRULE:FREQ=YEARLY;UNTIL=19670530",
    "DTSTART;VALUE=DATE:19450508",
  );
  expect(read(ics).holidays).toEqual([2029, 2033, 2037, 2041, 2045].map((year) => `${year}-01-20`));
});

test.each([
  ["DESCRIPTION:State Observance - Offices stay open.", []],
  ["DESCRIPTION:Local observance", []],
  ["CATEGORIES:Observance", []],
  ["DESCRIPTION:Half Day Holiday - The afternoon is off.", []],
  ["SUMMARY:上班(补劳动节假期)", ["2031-05-10"]],
  ["SUMMARY:Working Day on Weekend", ["2031-05-10"]],
  ["DESCRIPTION:Working Day on Weekend - In exchange for 2 May.", ["2031-05-10"]],
  ["SUMMARY:Рабочий день", ["2031-05-10"]],
  ["SUMMARY:* Сокращённый день", ["2031-05-10"]],
])("an event with %j is no day off", (line, extra_working_days) => {
  const ics = feedOf("DTSTART;VALUE=DATE:20310501", `DTSTART;VALUE=DATE:20310510\n${line}`);
  expect(read(ics)).toMatchObject({ holidays: ["2031-05-01"], extra_working_days });
});

const nationwide = (weeks) =>
  feedOf(
    "SUMMARY:New Year\nDTSTART;VALUE=DATE:20310101\nDESCRIPTION:Federal Holiday - The first day.",
    "SUMMARY:Christmas Eve\nDTSTART;VALUE=DATE:20311224\nDESCRIPTION:Observance - The eve of a federal holiday.",
    `SUMMARY:Ranch Day\nDTSTART;VALUE=DATE:20310106\nRRULE:FREQ=WEEKLY;COUNT=${weeks}\nCATEGORIES:Texas,State`,
  );

test("a feed with over 35 weekdays off in a year is refused with its kinds, until include or exclude settles it", () => {
  const ics = nationwide(35);
  expect(read(nationwide(34)).holidays).toHaveLength(35);
  expect(thrownBy(() => read(ics)).message).toMatch(/36 weekdays off in 2031.*"Federal Holiday" \(1\), "Texas, State"/);
  expect(thrownBy(() => read(ics, { exclude: ["Texsa"] })).message).toContain("36 weekdays");
  for (const selection of [{ include: ["federal  HOLIDAY"] }, { exclude: ["texas"] }, { exclude: ["Ranch"] }]) {
    expect(read(ics, selection).holidays).toEqual(["2031-01-01"]);
  }
  expect(read(ics, { include: ["Federal Holiday", "Christmas Eve"] }).holidays).toEqual(["2031-01-01", "2031-12-24"]);
  expect(thrownBy(() => read(ics, { include: ["Bank"] })).message).toMatch(
    /holds no holiday.*"Federal Holiday".*check the words in include/,
  );
  const { warnings } = readFeed(ics, NOW, { include: ["Ranch", "New Year", "Bank"] });
  expect(warnings.map(({ code }) => code)).toEqual(["many_days_off", "word_not_found"]);
});

test("a long closure in a past year is no reason to refuse a feed", () => {
  const ics = feedOf("DTSTART;VALUE=DATE:20200301\nDTEND;VALUE=DATE:20200601", "DTSTART;VALUE=DATE:20270101");
  expect(read(ics).holidays).toHaveLength(93);
});

test("a broken event is named, and can be excluded", () => {
  const ics = feedOf("DTSTART:20310101", "SUMMARY:Odd\nDTSTART:20311116\nRRULE:FREQ=YEARLY;BYMONTH=16");
  expect(thrownBy(() => read(ics)).message).toMatch(/"Odd" cannot be read: BYMONTH.*exclude/);
  expect(read(ics, { exclude: ["odd"] }).holidays).toEqual(["2031-01-01"]);
});

test("a holiday is named by its list, by holiday_names or by the feed, in that order", () => {
  const input = {
    ics: sample,
    holidays: ["2031-12-25 Christmas", "20310101, New  Year", "2031/5/2 - 2. Mai", "2031-10-03T00:00:00Z"],
    holiday_names: { "2031-12-25": "Xmas", "2031-12-26": "Boxing Day", "2031-07-07": "No holiday" },
  };
  const feed = readFeed(sample, NOW);
  expect(readHolidayNames(input, readDays(input, feed), feed)).toEqual({
    "2031-01-01": "New Year",
    "2031-05-01": "Tag der Arbeit",
    "2031-05-02": "2. Mai",
    "2031-10-03": "Tag der Deutschen Einheit",
    "2031-12-25": "Christmas",
    "2031-12-26": "Boxing Day",
  });
});

test.each([
  "Christmas",
  "2031-12-24 to 26",
  "2031-12-24 - 2031-12-26",
  "2031-12-24 14:00",
  "2031-12-24 Eve 2031-12-25",
])("the holiday %j is refused, so that no part of it is lost", (text) =>
  expect(thrownBy(() => readDays({ holidays: [text] })).message).toContain("is not one date"),
);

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
  [" \n", /is empty/],
  [feedOf("SUMMARY:Shut\nDTSTART;VALUE=DATE:20270101\nRRULE:FREQ=DAILY"), /over 3000 dates/],
  [feedOf("SUMMARY:Shut\nDTSTART:20310101\nDTEND:20330101"), /no working day for over a year/],
])("case %# is refused with its cause", (ics, cause) => {
  const error = thrownBy(() => read(ics, ics.includes("Shut") ? { include: ["Shut"] } : {}));
  expect(error).toMatchObject({ field: "ics", status: 400 });
  expect(error.message).toMatch(cause);
});
