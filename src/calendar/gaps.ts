// Gaps are measured on the wall clock, so that a daily rule counts as 24 hours on the day that the clocks change too.
import { ruleOf } from "./cron/rule.js";
import { nextOccurrence, occurrencesBetween } from "./occurrences.js";
import { firesMoreThanDaily } from "./pattern.js";
import { withinScheduleBudget } from "./steps.js";
import { timeAt, timesPerDay } from "./times-of-day.js";
import type { Calendar, CronCalendar, RruleCalendar, TimesOfDay } from "./types.js";
import { DAY, HOUR, MINUTE, roundDown, SECOND } from "./units.js";
import { isRestricted, zoneOf } from "./working-time/restricted.js";
import { fromWall, toWall } from "./zones/time.js";

/** Long enough for every length of a month to meet a rule's days, a leap February too. */
const LOOK_AHEAD = 5 * 366 * DAY;
const MOVED_OCCURRENCES_WALKED = 500;

/** A gap between two occurrences after `now` that is shorter than `least`, or null if there is none. */
export function findGapBelow(calendar: Calendar, least: number, now: number): number | null {
  return withinScheduleBudget(() => {
    if (calendar.kind === "once") return null;
    if (calendar.kind === "every") {
      if (calendar.intervalMs < least) return calendar.intervalMs;
      return isRestricted(calendar) ? gapAfterMoves(calendar, least, now) : null;
    }
    const times = calendar.kind === "cron" ? ruleOf(calendar) : calendar.rule;
    const withinDay = firesMoreThanDaily(calendar) ? smallestGapWithinDay(times) : Infinity;
    if (withinDay < least) return withinDay;
    return gapAroundAddedDates(calendar, least, now) ?? gapBetweenDays(calendar, times, least, now);
  });
}

/** An interval drifts through the day, so what is moved off a day can land just beside what was there. */
function gapAfterMoves(calendar: Calendar, least: number, now: number): number | null {
  const coming = occurrencesBetween(calendar, now, now + LOOK_AHEAD, MOVED_OCCURRENCES_WALKED);
  const walls = coming.map((instant) => toWall(instant, zoneOf(calendar)));
  const gaps = coming
    .slice(1)
    .map((instant, index) =>
      Math.max(instant - (coming[index] as number), (walls[index + 1] as number) - (walls[index] as number)),
    );
  return gaps.find((gap) => gap < least) ?? null;
}

function smallestGapWithinDay({ hours, minutes, seconds }: TimesOfDay): number {
  const spanOf = (values: number[]): number => (values.at(-1) as number) - (values[0] as number);
  const stepOf = (values: number[]): number =>
    Math.min(...values.slice(1).map((value, index) => value - (values[index] as number)));
  const withinMinute = spanOf(seconds) * SECOND;
  const withinHour = spanOf(minutes) * MINUTE + withinMinute;
  return Math.min(stepOf(seconds) * SECOND, stepOf(minutes) * MINUTE - withinMinute, stepOf(hours) * HOUR - withinHour);
}

function gapAroundAddedDates(calendar: CronCalendar | RruleCalendar, least: number, now: number): number | null {
  for (const added of (calendar.kind === "rrule" && calendar.added) || []) {
    const near = occurrencesBetween(calendar, Math.max(added - least, now), added + least, 3);
    const walls = near.map((instant) => toWall(instant, calendar.timezone));
    const gap = Math.min(...walls.slice(1).map((wall, index) => Math.abs(wall - (walls[index] as number))));
    if (gap < least) return gap;
  }
  return null;
}

/** A rule that goes by the weekday alone shows all of its gaps within two rounds of its weeks. */
function lookAheadFor(calendar: CronCalendar | RruleCalendar): number {
  if (isRestricted(calendar)) return LOOK_AHEAD;
  if (calendar.kind === "cron") {
    const { days, months, weekdays, years } = ruleOf(calendar);
    return days || months.length < 12 || weekdays?.nth.length || years ? LOOK_AHEAD : 14 * DAY;
  }
  const { rule, added, excluded, excludedDates } = calendar;
  const isByDate = rule.freq === "MONTHLY" || rule.freq === "YEARLY" || rule.months || rule.monthDays;
  return isByDate || added || excluded || excludedDates ? LOOK_AHEAD : Math.min(14 * DAY * rule.interval, LOOK_AHEAD);
}

/** From the last time of each day that fires to the first of the next. */
function gapBetweenDays(
  calendar: CronCalendar | RruleCalendar,
  times: TimesOfDay,
  least: number,
  now: number,
): number | null {
  const lastTime = timeAt(times, timesPerDay(times) - 1);
  if (DAY - lastTime + timeAt(times, 0) >= least) return null;
  const first = nextOccurrence(calendar, now);
  const lookAhead = lookAheadFor(calendar);
  for (let time = first; time !== null && time < (first as number) + lookAhead; ) {
    const dayEnd = roundDown(toWall(time, calendar.timezone), DAY) + lastTime;
    time = nextOccurrence(calendar, Math.max(time, fromWall(dayEnd, calendar.timezone)));
    const gap = time === null ? Infinity : toWall(time, calendar.timezone) - dayEnd;
    if (gap < least) return gap;
  }
  return null;
}
