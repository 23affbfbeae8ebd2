// The oracle reads a clock through Intl every quarter of an hour, and shares no code with the calendar.
import fc from "fast-check";
import { expect, test } from "vitest";
import { countOccurrences, nextOccurrence, resolveCalendar } from "../../src/calendar/index.js";

const QUARTER = 900_000;
const DAY = 86_400_000;

const ZONE_YEARS = [
  ...`America/New_York America/Havana America/Santiago America/Nuuk America/St_Johns Atlantic/Azores Europe/London
    Europe/Dublin Europe/Berlin Africa/Cairo Africa/Casablanca Asia/Beirut Asia/Gaza Australia/Lord_Howe
    Australia/Adelaide Pacific/Chatham Pacific/Easter Antarctica/Troll`
    .split(/\s+/)
    .map((zone) => [zone, 2024]),
  ["America/Los_Angeles", 2041],
  // Samoa skipped the whole of 30 December.
  ["Pacific/Apia", 2011],
];

/** For each clock change of the year, the clock's readings from three days before to four days after. */
function readingsAroundChanges(timeZone, year) {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  const wallAt = (instant) => Date.parse(`${format.format(instant).replace(" ", "T")}Z`);
  const stretches = [];
  for (let day = Date.UTC(year, 0, 1); day < Date.UTC(year + 1, 0, 1); day += DAY) {
    if (wallAt(day + DAY) - wallAt(day) === DAY) continue;
    const instants = Array.from({ length: 7 * 96 }, (_, index) => day - 3 * DAY + index * QUARTER);
    stretches.push(instants.map((instant) => ({ instant, wall: wallAt(instant) })));
  }
  return stretches;
}

function expectedFires(readings, { minutes, hours, weekdays }) {
  const matches = (wall) => {
    const date = new Date(wall);
    return (
      minutes.includes(date.getUTCMinutes()) &&
      hours.includes(date.getUTCHours()) &&
      weekdays.includes(date.getUTCDay())
    );
  };
  if (hours.length === 24) return readings.filter(({ wall }) => matches(wall)).map(({ instant }) => instant);
  const fires = new Set();
  let latest = readings[0].wall - QUARTER;
  for (const { instant, wall } of readings) {
    if (wall <= latest) continue;
    for (let missing = latest + QUARTER; missing < wall; missing += QUARTER) {
      if (matches(missing)) fires.add(instant + missing - latest - QUARTER);
    }
    if (matches(wall)) fires.add(instant);
    latest = wall;
  }
  return [...fires].sort((a, b) => a - b);
}

const upTo = (length) => Array.from({ length }, (_, index) => index);
const some = (values) => fc.subarray(values, { minLength: 1 });
const rules = fc.record({
  minutes: some([0, 15, 30, 45]),
  hours: fc.oneof(some([0, 1, 2, 3, 4, 22, 23]), some(upTo(24)), fc.constant(upTo(24))),
  weekdays: fc.oneof(some(upTo(7)), fc.constant(upTo(7))),
});

test.each(ZONE_YEARS)(
  "%s in %i agrees with a watched clock",
  (timezone, year) => {
    const stretches = readingsAroundChanges(timezone, year);
    expect(stretches.length).toBeGreaterThanOrEqual(2);
    const property = fc.property(fc.constantFrom(...stretches.keys()), rules, (index, rule) => {
      const readings = stretches[index];
      const cron = `${rule.minutes} ${rule.hours} * * ${rule.weekdays}`;
      const calendar = resolveCalendar({ cron, timezone }, { now: 0 });
      const end = readings.at(-1).instant;
      const fires = expectedFires(readings, rule);

      const starts = readings.slice(1, 5 * 96).flatMap(({ instant }) => [instant - 1, instant]);
      const wrong = starts.filter((after) => {
        const expected = fires.find((fire) => fire > after);
        const actual = nextOccurrence(calendar, after);
        return expected === undefined ? actual <= end : actual !== expected;
      });
      expect(wrong).toEqual([]);

      for (const after of starts.filter((_, position) => position % 97 === 0)) {
        const until = Math.min(after + 3 * DAY, end);
        const due = fires.filter((fire) => fire > after && fire <= until);
        expect(countOccurrences(calendar, after, until)).toEqual({
          count: due.length,
          last: due.at(-1) ?? null,
          beforeLast: due.at(-2) ?? null,
        });
      }
    });
    fc.assert(property, { seed: 2, numRuns: 30 });
  },
  60_000,
);

test.each([
  ["* * * * * *", "2027-03-01T05:00:00Z", 31 * 86_400],
  ["* * * * * *", "2027-11-01T04:00:00Z", 31 * 86_400],
  // The missing hour lands on 03:00, which fires anyway.
  ["* * 2,3 * * *", "2027-03-01T05:00:00Z", 61 * 3600],
  ["* * 1 * * *", "2027-11-01T04:00:00Z", 31 * 3600],
])("%j is counted over the 31 days from %s", (cron, start, count) => {
  const after = Date.parse(start);
  const calendar = resolveCalendar({ cron, timezone: "America/New_York" }, { now: after });
  expect(countOccurrences(calendar, after, after + 31 * DAY).count).toBe(count);
});
