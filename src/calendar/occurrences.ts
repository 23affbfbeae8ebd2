import { movesOf } from "./exceptions/moves.js";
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
    const pattern = { ...calendar, followsWorkingDays: undefined };
    const isEndless = firstOfPattern(pattern, secondAfter(after + 10 * 366 * DAY)) !== Infinity;
    return isEndless ? firstOfPattern(pattern, secondAfter(after + DAY - SECOND)) : null;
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
    const end = Math.max(endOf(calendar), movesOf(calendar).moves.at(-1)?.to ?? 0);
    const last = lastBetween(calendar, first, Math.min(roundDown(until, SECOND), end));
    const count = countWithMoves(calendar, first, last);
    return { count, last, beforeLast: lastBetween(calendar, first, last - SECOND) };
  });
}

/** The number of occurrences in [first, last]: the usual ones, less those that have left, plus those that have come. */
function countWithMoves(calendar: Calendar, first: number, last: number): number {
  const { moves, vacated } = movesOf(calendar);
  if (moves.length + vacated.size === 0) {
    return isRestricted(calendar) || "served" in calendar
      ? countRestricted(calendar, first, last)
      : countOfPattern(calendar, first, last);
  }
  const runs = new Set(moves.map(({ to }) => to));
  let { count } = countOccurrences({ ...calendar, exceptions: undefined }, first - 1, last);
  for (const instant of new Set([...runs, ...vacated])) {
    if (instant < first || instant > last) continue;
    count += Number(runs.has(instant)) - Number(firstUsual(calendar, instant - 1, instant) !== null);
  }
  return count;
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
  if (!calendar.exceptions) return firstUsual(calendar, after, until);
  const { moves, vacated } = movesOf(calendar);
  // A moved run is not held to the bounds: the last occurrence may be put off past `endAt`.
  const moved = moves.find(({ to }) => to > after && to <= until)?.to ?? null;
  let usual = firstUsual(calendar, after, moved ?? until);
  while (usual !== null && vacated.has(usual)) usual = firstUsual(calendar, usual, moved ?? until);
  return usual ?? moved;
}

/** The first occurrence in (after, until] if nothing were moved. */
function firstUsual(calendar: Calendar, after: number, until: number): number | null {
  if (calendar.kind === "once") return firstBetween(calendar, after, until);
  spend(2);
  // The bounds hold for the time of the pattern, and again for the instant to which it is moved.
  const from = Math.max(secondAfter(after), calendar.startAt ?? 0);
  const to = Math.min(until, endOf(calendar));
  if (from > to) return null;
  const first = isRestricted(calendar) ? firstRestricted(calendar, from, to) : firstOfPattern(calendar, from, to);
  if (first > to) return null;
  const { served } = calendar;
  const isServed = served && first > served.run && localDate(first, zoneOf(calendar)) <= served.date;
  return isServed ? firstUsual(calendar, first, until) : first;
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
