// Whatever is skipped and moved, stepping and counting agree with a plain list of the runs.
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  countOccurrences,
  countUnskipped,
  dateNameOf,
  isSkipped,
  namesOfDate,
  namesOfOccurrence,
  nextUnskipped,
  occurrencesBetween,
  resolveCalendar,
  withOwnExceptions,
} from "../../src/calendar/index.js";
import { DAY, HOUR, SECOND } from "../support/scenario.js";

// The clocks change in Berlin on the 28th.
const FROM = Date.parse("2027-03-20T00:00:00Z");
const UNTIL = FROM + 14 * DAY;
const office = { id: "office", revision: 0, weekdays: [1, 2, 3, 4, 5], holidays: [FROM / DAY + 6], extra: [] };
const timings = fc
  .tuple(
    fc.constantFrom(
      { cron: "0 9 * * *" },
      { cron: "0 9,17 * * *" },
      { every: "7h" },
      { cron: "30 2 * * 0,3" },
      { cron: "0 3,9,23 * * *" },
      { cron: "0 3 * * *" },
    ),
    fc.constantFrom({}, ...["skip", "previous", "next"].map((on_day_off) => ({ calendar_id: "office", on_day_off }))),
    fc.constantFrom({}, { allowed_hours: "08:00-18:00" }, { allowed_hours: "16:00-10:00" }, { end_at: "2027-04-01" }),
  )
  .map((parts) => Object.assign({ timezone: "Europe/Berlin" }, ...parts));
const changes = fc.uniqueArray(
  fc.record({ index: fc.nat(30), hours: fc.option(fc.integer({ min: -30, max: 90 })), skipped: fc.boolean() }),
  { selector: ({ index }) => index, maxLength: 8 },
);

test("skips and moves change only the occurrences that they name", () => {
  const property = fc.property(timings, changes, (timing, wanted) => {
    const plain = resolveCalendar(timing, { now: FROM, allowPast: true, workingDays: [office] });
    const usual = occurrencesBetween(plain, FROM, UNTIL + 5 * DAY, Infinity);
    const runs = usual.map((time) => ({ time, skipped: false }));
    const own = wanted.flatMap(({ index, hours, skipped }) => {
      if (index >= usual.length) return [];
      const to = hours === null ? undefined : usual[index] + hours * HOUR + (index + 1) * SECOND;
      runs[index] = { time: to ?? usual[index], skipped: skipped || to === undefined };
      return { of: namesOfOccurrence(plain, usual[index]), to, skipped: runs[index].skipped || undefined };
    });
    const row = { calendar: withOwnExceptions(plain, own), skips: null, snoozed_until: null };
    const inRange = runs.filter(({ time }) => time > FROM && time <= UNTIL).sort((a, b) => a.time - b.time);
    const sent = inRange.flatMap(({ time, skipped }) => (skipped ? [] : time));

    const stepped = [];
    for (let run = nextUnskipped(row, FROM, UNTIL); run !== null; run = nextUnskipped(row, run, UNTIL))
      stepped.push(run);
    expect(stepped).toEqual(sent);
    expect(countUnskipped(row, FROM, UNTIL)).toBe(sent.length);
    expect(countOccurrences(row.calendar, FROM, UNTIL)).toEqual({
      count: inRange.length,
      last: inRange.at(-1)?.time ?? null,
      beforeLast: inRange.at(-2)?.time ?? null,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a skipped date takes all its runs and no other", () => {
  const property = fc.property(timings, fc.nat(30), (timing, index) => {
    const plain = resolveCalendar(timing, { now: FROM, allowPast: true, workingDays: [office] });
    const usual = occurrencesBetween(plain, FROM, UNTIL, Infinity);
    fc.pre(usual.length > 0);
    const date = dateNameOf(plain, usual[index % usual.length]);
    const calendar = withOwnExceptions(plain, [{ of: namesOfDate(plain, date), skipped: true }]);
    const stored = [
      { calendar, skips: null },
      { calendar: plain, skips: [date] },
    ];
    for (const row of stored.map((each) => ({ ...each, snoozed_until: null }))) {
      expect(usual.filter((run) => isSkipped(row, run))).toEqual(
        usual.filter((run) => dateNameOf(plain, run) === date),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
