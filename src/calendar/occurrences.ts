import { countOfPattern, firesMoreThanDaily, firstOfPattern } from "./pattern.js";
import { STEP_LIMITS, spend, withinScheduleBudget, withinSteps } from "./steps.js";
import type { Calendar } from "./types.js";
import { DAY, LAST_INSTANT, roundDown, SECOND, secondAfter } from "./units.js";
import { countOnDate } from "./working-time/count-day.js";
import { firstRestricted, isRestricted, zoneOf } from "./working-time/restricted.js";
import { localDate, startOfDate } from "./zones/time.js";

/** The first occurrence in (after, until], or null if there is none. */
export function nextOccurrence(calendar: Calendar, after: number, until: number = LAST_INSTANT): number | null {
  return withinSteps(STEP_LIMITS.search, () => firstBetween(calendar, after, until));
}

/**
 * The next occurrence, or, if an edit of the working days has left an endless pattern without any, a time of the pattern
 * a day or more ahead. The drain skips that one, so the schedule lives on until the working days are mended.
 */
export function nextToPlan(calendar: Calendar, after: number): number | null {
  return withinSteps(STEP_LIMITS.search, () => {
    const next = firstBetween(calendar, after, LAST_INSTANT);
    if (next !== null || calendar.calendarId === undefined) return next;
    const isEndless = firstOfPattern(calendar, secondAfter(after + 10 * 366 * DAY)) !== Infinity;
    return isEndless ? firstOfPattern(calendar, secondAfter(after + DAY - SECOND)) : null;
  });
}

/** The first `limit` occurrences in (after, until]. */
export function occurrencesBetween(calendar: Calendar, after: number, until: number, limit: number): number[] {
  return withinScheduleBudget(() => {
    const found: number[] = [];
    while (found.length < limit) {
      const next = firstBetween(calendar, found.at(-1) ?? after, until);
      if (next === null) break;
      found.push(next);
    }
    return found;
  });
}

/** Counts the occurrences in (after, until] and finds the last two, at a cost that follows days, not occurrences. */
export function countOccurrences(
  calendar: Calendar,
  after: number,
  until: number,
): { count: number; last: number | null; beforeLast: number | null } {
  return withinScheduleBudget(() => {
    const few = occurrencesBetween(calendar, after, until, 3);
    if (few.length < 3 || calendar.kind === "once") {
      return { count: few.length, last: few.at(-1) ?? null, beforeLast: few.at(-2) ?? null };
    }
    const first = few[0] as number;
    const last = lastBetween(calendar, first, Math.min(roundDown(until, SECOND), endOf(calendar)));
    const count =
      isRestricted(calendar) || calendar.served
        ? countRestricted(calendar, first, last)
        : countOfPattern(calendar, first, last);
    return { count, last, beforeLast: lastBetween(calendar, first, last - SECOND) };
  });
}

function countRestricted(calendar: Calendar, first: number, last: number): number {
  if (!firesMoreThanDaily(calendar)) return occurrencesBetween(calendar, first, last, Infinity).length + 1;
  const zone = zoneOf(calendar);
  let count = 0;
  for (let next: number | null = first; next !== null; ) {
    const date = localDate(next, zone);
    const end: number = Math.max(Math.min(startOfDate(date + 1, zone) - SECOND, last), next);
    count += countOnDate(calendar, date, next, end);
    next = firstBetween(calendar, end, last);
  }
  return count;
}

function firstBetween(calendar: Calendar, after: number, until: number): number | null {
  if (calendar.kind === "once") return calendar.at > after && calendar.at <= until ? calendar.at : null;
  spend(2);
  // The bounds hold for the time of the pattern, and again for the instant to which it is moved.
  const from = Math.max(secondAfter(after), calendar.startAt ?? 0);
  const to = Math.min(until, endOf(calendar));
  if (from > to) return null;
  const first = isRestricted(calendar) ? firstRestricted(calendar, from, to) : firstOfPattern(calendar, from, to);
  if (first > to) return null;
  const { served } = calendar;
  const isServed = served && first > served.run && localDate(first, zoneOf(calendar)) <= served.date;
  return isServed ? firstBetween(calendar, first, until) : first;
}

/** The last occurrence up to the whole second `until`, found by halving. `known` is any occurrence up to then. */
function lastBetween(calendar: Calendar, known: number, until: number): number {
  let [low, high] = [known, until];
  while (low < high) {
    const middle = roundDown((low + high) / 2, SECOND);
    const later = firstBetween(calendar, middle, high);
    if (later === null) high = middle;
    else low = later;
  }
  return low;
}

function endOf({ endAt }: { endAt: number | null }): number {
  return endAt ?? LAST_INSTANT;
}
