import { readFileSync } from "node:fs";
import fc from "fast-check";
import rrule from "rrule";
import { expect, test } from "vitest";
import {
  countOccurrences,
  describeCalendar,
  occurrencesBetween,
  resolveCalendar,
  reviseCalendar,
} from "../../src/calendar/index.js";
import { pinTiming } from "../../src/calendar/input/pin.js";
import { iso, NOW, preview, refusal, upcoming } from "./support.js";

const cases = JSON.parse(readFileSync(new URL("../fixtures/rrule-cases.json", import.meta.url), "utf8"));
const timezone = "America/New_York";

test.each(cases)("$rrule from $start_at in $timezone", ({ after, next, ...timing }) => {
  const now = Date.parse(after);
  const stored = JSON.parse(JSON.stringify(resolveCalendar(timing, { now })));
  expect(occurrencesBetween(stored, now, Infinity, 5)).toEqual(next.map(Date.parse));
});

test("in UTC, occurrences are those of the rrule library", () => {
  const some = (name, item, maxLength = 3) =>
    fc.uniqueArray(item, { minLength: 1, maxLength }).map((items) => `;${name}=${items}`);
  const maybe = (part) => fc.oneof(fc.constant(""), part);
  const signed = (max) => fc.integer({ min: -max, max }).filter((number) => number !== 0);
  const day = fc.constantFrom("MO", "TU", "WE", "TH", "FR", "SA", "SU");
  const counted = (max) => fc.tuple(signed(max), day).map((parts) => parts.join(""));
  const joined = (...parts) => fc.tuple(...parts.map((p) => (p.map ? p : fc.constant(p)))).map((all) => all.join(""));
  const months = maybe(some("BYMONTH", fc.integer({ min: 1, max: 12 })));
  const days = fc.oneof(
    joined("DAILY", maybe(some("BYDAY", day, 5))),
    joined("WEEKLY", maybe(some("BYDAY", day)), maybe(day.map((code) => `;WKST=${code}`))),
    joined("MONTHLY", maybe(some("BYMONTHDAY", signed(28)))),
    joined("MONTHLY", some("BYDAY", counted(4))),
    joined(
      "MONTHLY",
      some("BYDAY", day, 5),
      signed(4).map((place) => `;BYSETPOS=${place}`),
    ),
    joined("YEARLY", months, maybe(some("BYMONTHDAY", signed(28)))),
    joined("YEARLY", months, some("BYDAY", counted(4))),
    joined("YEARLY", some("BYDAY", counted(52))),
    joined("YEARLY", some("BYYEARDAY", signed(365))),
    // Implementations disagree about the weeks around New Year.
    joined("YEARLY", some("BYWEEKNO", fc.integer({ min: 2, max: 51 })), some("BYDAY", day)),
  );
  const rule = joined(
    "FREQ=",
    days,
    maybe(fc.integer({ min: 2, max: 6 }).map((interval) => `;INTERVAL=${interval}`)),
    // The library keeps the order in which hours are written.
    maybe(fc.constantFrom(";BYHOUR=9", ";BYHOUR=0,23", ";BYHOUR=6,18;BYMINUTE=0,45")),
    maybe(fc.integer({ min: 1, max: 12 }).map((count) => `;COUNT=${count}`)),
  );
  const start = fc.integer({ min: 1_800_000_000, max: 2_000_000_000 }).map((seconds) => seconds * 1000);
  const property = fc.property(rule, start, fc.integer({ min: -1, max: 400 }), (text, at, daysLater) => {
    const lines = `DTSTART:${iso(at).replace(/[-:]/g, "")}\nRRULE:${text}`;
    const after = at + daysLater * 86_400_000;
    const theirs = [];
    rrule.rrulestr(lines).all((date) => (date > after ? theirs.push(date.getTime()) : 0) < 6);
    const calendar = resolveCalendar({ rrule: lines }, { now: after, allowPast: true });
    expect(occurrencesBetween(calendar, after, Infinity, 6)).toEqual(theirs);
    if (theirs.length > 0) expect(countOccurrences(calendar, after, theirs.at(-1)).count).toBe(theirs.length);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
}, 60_000);

const fortnightly = ["2027-03-05T22:00:00Z", "2027-03-19T21:00:00Z", "2027-04-02T21:00:00Z"];
const rule = "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR";

test.each([
  [{ rrule: rule, start_at: "2027-03-05 17:00", timezone }],
  [{ rrule: ` rrule:${rule.toLowerCase()}; `, start_at: "2027-03-05T22:00Z", timezone }],
  [{ rrule: `${rule};BYHOUR=17`, start_at: "2027-03-01", timezone }],
  [{ rrule: `DTSTART;TZID=${timezone}:20270305T170000\nRRULE:${rule}` }],
  [{ rrule: `DTSTART;TZID=${timezone}:20270305T170000 RRULE:${rule}` }],
  [{ rrule: `DTSTART;TZID=${timezone}:20270305T170000\\nRRULE:${rule}` }],
  [{ rrule: `DTSTART:20270305T170000\r\nRRULE:FREQ=WEEKLY;INTER\r\n VAL=2;BYDAY=FR\r\n`, timezone }],
  [{ rrule: `DTSTART:20270305T220000Z\nRRULE:${rule}`, timezone }],
  [{ rrule: `${rule};DTSTART=20270305T170000;TZID=${timezone}` }],
  [{ rrule: `DTSTART;TZID="Eastern Standard Time":20270305T170000\nRRULE:${rule};WKST=SU`, timezone }],
  [
    {
      rrule: `\uFEFFBEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Eastern Standard Time\nBEGIN:STANDARD\nDTSTART:16011104T020000
RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\nEND:VTIMEZONE\nBEGIN:VEVENT\nSUMMARY;LANGUAGE=en-us:Pay: all
DTSTART;TZID=Eastern Standard Time:20270305T170000\nDTEND;TZID=Eastern Standard Time:20270305T180000\nRRULE:${rule}
END:VEVENT\nEND:VCALENDAR`,
    },
  ],
])("%j is every other Friday at 17:00, across a clock change", (timing) => {
  expect(preview(timing)).toEqual(fortnightly);
});

test.each([
  [";UNTIL=20270319", [0, 1]],
  [";UNTIL=20270319T170000", [0, 1]],
  [";UNTIL=20270319T205959Z", [0]],
  [";COUNT=3\nEXDATE;VALUE=DATE:20270319", [0, 2]],
  [`;COUNT=3\nEXDATE;TZID=Europe/Berlin:20270305T230000,20270402T230000`, [1]],
  [";COUNT=1\nRDATE;VALUE=DATE:20270402\nRDATE:20270319T210000Z,20270305T220000Z", [0, 1, 2]],
])("%j keeps the runs %j", (more, kept) => {
  const timing = { rrule: `RRULE:${rule}${more}`, start_at: "2027-03-05 17:00", timezone };
  expect(preview(timing, 4)).toEqual(kept.map((index) => fortnightly[index]));
});

test("with no start, a rule begins at its next match", () => {
  const saturday = Date.parse("2027-02-27T15:23:45Z");
  expect(preview({ rrule: `${rule};BYHOUR=17;COUNT=3`, timezone }, 4, saturday)).toEqual(fortnightly);
  expect(preview({ rrule: rule, start_at: "5pm", timezone }, 3, saturday)).toEqual(fortnightly);
});

test("an edit of the time keeps the beat, and so does an export", () => {
  const timing = { rrule: `${rule};BYHOUR=17`, timezone };
  const calendar = resolveCalendar(timing, { now: Date.parse("2027-03-01T00:00Z") });
  const now = Date.parse("2027-03-09T00:00Z");
  const earlier = { rrule: `${rule};BYHOUR=9`, timezone };
  const edited = reviseCalendar({ timing, calendar, lastOccurrence: null }, earlier, { now });
  expect(upcoming(edited, 1, now)).toEqual(["2027-03-19T13:00:00Z"]);
  expect(preview(pinTiming(timing, calendar, now), 2, now)).toEqual(fortnightly.slice(1));
});

test.each([
  ["FREQ=WEEKLY;BYDAYS=TU", /"BYDAYS" is not a part.*BYDAY/],
  ["FREQ=WEEKLEY", /FREQ cannot be "WEEKLEY"/],
  ["FREQ=HOURLY", /use the field every/],
  ["BYDAY=MO", /has no FREQ/],
  ["every friday", /not a part of a rule/],
  ["FREQ=DAILY;COUNT=1000000000", /COUNT cannot be/],
  ["FREQ=YEARLY;COUNT=5000", /COUNT=5000 takes over 200 years/],
  ["FREQ=DAILY;COUNT=2;UNTIL=20310101", /both COUNT and UNTIL/],
  ["FREQ=DAILY;INTERVAL=0", /INTERVAL cannot be "0"/],
  ["FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", /never fires/],
  ["DTSTART:20270104T090000\nRRULE:FREQ=DAILY;INTERVAL=7;BYDAY=TU", /never fires/],
  ["FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6", /never fires/],
  ["FREQ=DAILY;UNTIL=20200101", /never fires again/],
  ["FREQ=DAILY;UNTIL=tomorrow", /UNTIL cannot be/],
  ["FREQ=WEEKLY;BYDAY=2FR", /INTERVAL=2/],
  ["FREQ=WEEKLY;BYDAY=FRI", /BYDAY cannot be "FRI"/],
  ["FREQ=DAILY;BYHOUR=1;BYHOUR=2", /BYHOUR is given twice/],
  ["RRULE:FREQ=DAILY\nEXRULE:FREQ=WEEKLY", /EXRULE is not supported/],
  ["RRULE:FREQ=DAILY\nEXDATES:20310101", /"EXDATES" is not a line/],
  ["RRULE:FREQ=DAILY\nRRULE:FREQ=WEEKLY", /more than one RRULE/],
  ["DTSTART;TZID=Mars:20270104T090000\nRRULE:FREQ=DAILY", /not a time zone/],
])("%j is refused with its cause", (text, cause) => {
  const error = refusal({ rrule: text, timezone });
  expect(error).toMatchObject({ field: "rrule", status: 400 });
  expect(error.message).toMatch(cause);
});

test.each([
  [rule, "Every 2 weeks on Friday at 17:00"],
  ["FREQ=MONTHLY;BYDAY=+1FR,-2MO", "Every month on the 1st Friday and the 2nd to last Monday at 17:00"],
  ["FREQ=YEARLY", "Every year in March on the 5th day of the month at 17:00"],
  [
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
    "Every month on Monday to Friday at 17:00, but only the last of those in the month",
  ],
])("%j is described", (text, words) => {
  const calendar = resolveCalendar({ rrule: text, start_at: "2027-03-05 17:00", timezone }, { now: NOW });
  expect(describeCalendar(calendar)).toBe(`${words}, from Fri 2027-03-05 17:00:00 (${timezone})`);
});
