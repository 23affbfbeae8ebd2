import fc from "fast-check";
import { expect, test } from "vitest";
import { readFeed } from "../../src/calendar/feed/read.js";
import { countOccurrences, nextOccurrence, occurrencesBetween, resolveCalendar } from "../../src/calendar/index.js";
import { nextToPlan } from "../../src/calendar/occurrences.js";
import { ifQuick, OverBudgetError, STEP_LIMITS, stepsTaken, withinSteps } from "../../src/calendar/steps.js";
import { TicklessError } from "../../src/contract/errors.js";
import { costlyTiming, LONG_AND_CLOSED, RARE_AND_CLOSED, WORKING_DAYS } from "./costly-timings.js";
import { NOW, refusal, thrownBy, upcoming } from "./support.js";

const DAY = 86_400_000;
const timezone = "Europe/Berlin";
const resolve = (timing) => resolveCalendar({ timezone, ...timing }, { now: NOW, workingDays: WORKING_DAYS });

/** The result is undefined for a refusal. */
function measure(work) {
  const before = stepsTaken();
  let result: unknown;
  try {
    result = work();
  } catch (error) {
    if (!(error instanceof TicklessError)) throw error;
  }
  return { result, steps: stepsTaken() - before };
}

test("the costliest timings stay within the budget, and one that is accepted can be advanced", () => {
  const costliest = { write: 0, advance: 0, count: 0 };
  const property = fc.property(costlyTiming, (timing) => {
    const { result: calendar, steps } = measure(() => resolve(timing));
    costliest.write = Math.max(costliest.write, steps);
    if (!calendar) return;
    const first = nextOccurrence(calendar, NOW);
    const advance = measure(() => nextToPlan(calendar, first));
    expect(advance.result).not.toBeUndefined();
    costliest.advance = Math.max(costliest.advance, advance.steps);
    costliest.count = Math.max(costliest.count, measure(() => countOccurrences(calendar, NOW, NOW + 90 * DAY)).steps);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
  // A search stops at its first step over the limit, and the reading of a long rule is paid for beforehand.
  expect(costliest.write).toBeLessThan(STEP_LIMITS.schedule * 1.25);
  expect(costliest.count).toBeLessThan(STEP_LIMITS.schedule * 1.01);
  expect(costliest.advance).toBeLessThanOrEqual(STEP_LIMITS.search);
  // Otherwise the timings are too tame to say anything about the limits.
  expect(costliest.write).toBeGreaterThan(STEP_LIMITS.schedule);
  expect(costliest.advance).toBeGreaterThan(STEP_LIMITS.search / 2);
}, 60_000);

test("a rule whose later times are all dropped fires at its RDATE alone, or is refused if that is costly to learn", () => {
  expect(upcoming(resolve(RARE_AND_CLOSED), 2)).toEqual(["2027-03-01T11:00:00Z"]);
  const error = refusal(LONG_AND_CLOSED);
  expect(error).toMatchObject({ status: 400, field: "rrule" });
  expect(error.message).toMatch(/too much work to plan.*allowed_hours/);
});

test("an RDATE or two in front do not hide a costly rule", () => {
  const rrule = `${LONG_AND_CLOSED.rrule},20270302T120000,20270303T120000`;
  expect(refusal({ ...LONG_AND_CLOSED, rrule })).toBeInstanceOf(OverBudgetError);
});

test.each([
  [{ rrule: "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=29;BYDAY=SU;BYHOUR=9" }, "2032-02-29T08:00:00Z"],
  [{ cron: "0 9 * 2 SUN#5", calendar_id: "office", on_day_off: "next" }, "2032-03-01T08:00:00Z"],
  [{ cron: "0 9 L 3,6,9,12 *", calendar_id: "office", on_day_off: "previous" }, "2027-03-31T07:00:00Z"],
  [{ rrule: "FREQ=MONTHLY;BYMONTH=3,6,9,12;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;BYHOUR=9" }, "2027-03-31T07:00:00Z"],
])("the rare rule %j gives the longest preview", (timing, first) => {
  const times = upcoming(resolve(timing), 100);
  expect([times[0], times.length]).toEqual([first, 100]);
});

test.each([
  { cron: "*/5 9-17 * * 1-5" },
  { cron: "0 22 * * *", allowed_hours: "08:00-20:00", calendar_id: "office", on_day_off: "next" },
  { rrule: "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1" },
])("the ordinary rule %j advances within the quick limit", (timing) => {
  const calendar = resolve(timing);
  expect(ifQuick(() => nextToPlan(calendar, NOW))).toBeGreaterThan(NOW);
});

test.each([
  [{ allowed_hours: "08:00-20:00" }, 365 * 12 * 3600],
  [{ allowed_hours: "08:00-20:00", calendar_id: "office", on_day_off: "next" }, 261 * 12 * 3600],
  [{ calendar_id: "office", on_day_off: "previous" }, 261 * 24 * 3600],
])("a year of every second with %j is counted", (restrictions, count) => {
  const from = Date.parse("2027-12-31T22:59:59Z");
  const calendar = resolve({ cron: "* * * * * *", ...restrictions });
  expect(countOccurrences(calendar, from - 365 * DAY, from).count).toBe(count);
});

test("a nested search spends from the limit around it", () => {
  const calendar = resolve({ cron: "0 9 * * MON" });
  const search = () => nextOccurrence(calendar, NOW);
  const { steps } = measure(search);
  expect(withinSteps(2 * steps, () => [search(), search()])).toHaveLength(2);
  expect(() => withinSteps(2 * steps, () => [search(), search(), search()])).toThrow(OverBudgetError);
});

test("a search takes the same steps whether or not its rule and its zone are cached", () => {
  const calendar = { kind: "cron", cron: "7-9 4 * * SUN", timezone: "America/Asuncion", startAt: null, endAt: null };
  const search = () => measure(() => occurrencesBetween(calendar, NOW, Infinity, 100));
  expect(search()).toEqual(search());
});

test("a feed that makes the same dates over and over is refused", () => {
  const event =
    "BEGIN:VEVENT\nSUMMARY:Shut\nDTSTART:20270301\nRRULE:FREQ=DAILY;COUNT=1400\nDURATION:P1400D\nEND:VEVENT\n";
  const error = thrownBy(() => readFeed(`BEGIN:VCALENDAR\n${event.repeat(10)}END:VCALENDAR`, NOW));
  expect(error.message).toMatch(/^ics: takes too much work to read, at the event "Shut"/);
});
