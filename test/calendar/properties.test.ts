import fc from "fast-check";
import { expect, test } from "vitest";
import {
  countOccurrences,
  describeCalendar,
  nextOccurrence,
  occurrencesBetween,
  parseDelay,
  parseInstant,
  resolveCalendar,
  reviseCalendar,
} from "../../src/calendar/index.js";
import { TicklessError } from "../../src/contract/errors.js";
import { NOW } from "./support.js";

const pick = (words) => fc.constantFrom(...words.split("|"));
const joined = (part, separator, minLength, maxLength) =>
  fc.array(part, { minLength, maxLength }).map((parts) => parts.join(separator));

const noise = fc.oneof(
  fc.string({ unit: "binary" }),
  joined(
    pick("0|1|9|31|2031|99999|*|?|/|-|,|#|L|W|H|MON|@|TZ=| |\t|:|.|T|Z|+|h|m|in |pm|\0|\ud800|__proto__"),
    "",
    0,
    14,
  ),
);
const cron = joined(pick("*|*|*|*|*|*|?|1|2|5|1-5|5-2|*/2|*/70|3/2|1,2,2|6-1/2|L|5L|1#5|30"), " ", 5, 6);
const delay = joined(
  fc.tuple(fc.nat(400), pick("s|m| hours|D")).map((parts) => parts.join("")),
  " ",
  1,
  2,
);
const date = fc
  .tuple(
    pick("1970|2026|2027|2028|9999"),
    pick("-01-01|-02-29|-03-14|-11-07|-12-31"),
    pick("| 02:30|T23:59:59.5|T01:30Z"),
  )
  .map((parts) => parts.join(""));
const moment = fc.oneof(delay, date, pick("now|08:00|23:59:59.9"));
const timezone = pick("UTC|America/New_York|australia/lord_howe|Pacific/Kiritimati|Etc/GMT+12");
const bounds = { start_at: moment, end_at: moment };
const frequency = pick("every_minute|hourly|daily|weekly|monthly");
const timing = fc.oneof(
  fc.record({ cron, timezone, ...bounds }, { requiredKeys: ["cron", "timezone"] }),
  fc.record({ every: delay, timezone, ...bounds }, { requiredKeys: ["every"] }),
  fc.record({ frequency, run_at: moment, timezone, ...bounds }, { requiredKeys: ["frequency", "timezone"] }),
  fc.record({ run_at: moment, timezone }, { requiredKeys: ["run_at"] }),
);
const instant = fc.integer({ min: NOW, max: NOW + 4e10 });

/** Undefined for a refusal. Any other error fails the test. */
function attempt(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof TicklessError) return undefined;
    throw error;
  }
}

function check(...parts) {
  fc.assert(fc.property(...parts), { seed: 3, numRuns: 1000 });
}

test("any text in any field is read or refused", { timeout: 60_000 }, () => {
  const field = pick("cron|run_at|frequency|custom_cron|every|timezone|start_at|end_at");
  check(timing, field, noise, (given, name, text) => {
    const calendar = attempt(() => resolveCalendar({ ...given, [name]: text }, { now: NOW }));
    if (calendar) expect(nextOccurrence(calendar, NOW)).toBeGreaterThan(NOW);
    const numbers = [() => parseDelay(text, name), () => parseInstant(text, name, { now: NOW, timezone: "UTC" })];
    for (const read of numbers) expect(attempt(read) ?? 0).toSatisfy(Number.isSafeInteger);
  });
});

test("an accepted timing is plain JSON, has words, and moves on by whole seconds", { timeout: 60_000 }, () => {
  check(timing, instant, (given, now) => {
    const calendar = attempt(() => resolveCalendar(given, { now }));
    fc.pre(calendar !== undefined);
    expect(JSON.parse(JSON.stringify(calendar))).toStrictEqual(calendar);
    expect(describeCalendar(calendar)).not.toMatch(/undefined|NaN|null|%s|cron schedule/);
    const next = occurrencesBetween(calendar, now, Infinity, 5);
    expect(next.length).toBeGreaterThan(0);
    next.forEach((occurrence, index) => {
      expect(occurrence).toBeGreaterThan(next[index - 1] ?? now);
      expect(occurrence % 1000).toBe(0);
      expect(nextOccurrence(calendar, occurrence - 1)).toBe(occurrence);
    });
  });
});

test("counting agrees with stepping", { timeout: 60_000 }, () => {
  check(timing, instant, fc.integer({ min: 0, max: 120 }), fc.nat(5000), (given, after, length, slack) => {
    const calendar = attempt(() => resolveCalendar(given, { now: NOW }));
    fc.pre(calendar !== undefined);
    const until = (occurrencesBetween(calendar, after, after + 1e10, length).at(-1) ?? after) + slack;
    const stepped = occurrencesBetween(calendar, after, until, Infinity);
    expect(countOccurrences(calendar, after, until)).toEqual({
      count: stepped.length,
      last: stepped.at(-1) ?? null,
      beforeLast: stepped.at(-2) ?? null,
    });
  });
});

test("an edit is refused or sound, and sending it again changes nothing", { timeout: 60_000 }, () => {
  check(timing, timing, timezone, fc.boolean(), instant, (first, other, zone, zoneOnly, now) => {
    const calendar = attempt(() => resolveCalendar(first, { now: NOW }));
    fc.pre(calendar !== undefined);
    const second = zoneOnly ? { ...first, timezone: zone } : other;
    const lastOccurrence = countOccurrences(calendar, now - 2e8, now).last;
    const revised = attempt(() => reviseCalendar({ timing: first, calendar, lastOccurrence }, second, { now }));
    fc.pre(revised !== undefined);
    expect(JSON.parse(JSON.stringify(revised))).toStrictEqual(revised);
    expect(nextOccurrence(revised, now) ?? Infinity).toBeGreaterThan(now);
    const again = reviseCalendar({ timing: second, calendar: revised, lastOccurrence }, second, { now: now + 1e9 });
    expect(again).toEqual(revised);
  });
});
