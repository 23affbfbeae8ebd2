// Skips and snoozes. They leave a schedule's calendar as it is, and say which of its occurrences are not to be sent.
import { iso } from "../core/time.js";
import { countOccurrences, nextOccurrence } from "./occurrences.js";
import { charge, withinScheduleBudget } from "./steps.js";
import type { Calendar } from "./types.js";
import { dateOf, formatDate, SECOND } from "./units.js";
import { zoneOf } from "./working-time/restricted.js";
import { localDate, startOfDate } from "./zones/time.js";

export interface Exceptions {
  calendar: Calendar;
  /** Instants, and whole dates in the schedule's zone, such as 2031-03-01. */
  skips: string[] | null;
  /** The time of the run that stands in for every occurrence up to it. */
  snoozed_until: number | null;
}

export function skipOfDate(calendar: Calendar, instant: number): string {
  return formatDate(localDate(instant, zoneOf(calendar)));
}

export function isSkipped({ calendar, skips }: Exceptions, occurrence: number): boolean {
  if (skips === null) return false;
  charge(40);
  return skips.includes(iso(occurrence)) || skips.includes(skipOfDate(calendar, occurrence));
}

/** The first and the last second that a skip covers. */
export function spanOfSkip(calendar: Calendar, skip: string): [number, number] {
  const time = Date.parse(skip);
  if (skip.includes("T")) return [time, time];
  const zone = zoneOf(calendar);
  return [startOfDate(dateOf(time), zone), startOfDate(dateOf(time) + 1, zone) - SECOND];
}

/** The snooze's own run, unless that is skipped too. A skipped date does not cover it. */
export function snoozedRun({ skips, snoozed_until }: Exceptions): number | null {
  return snoozed_until !== null && !skips?.includes(iso(snoozed_until)) ? snoozed_until : null;
}

/** The first occurrence in (after, until] that will be sent. */
export function nextUnskipped(exceptions: Exceptions, after: number, until?: number): number | null {
  const { calendar, skips, snoozed_until } = exceptions;
  return withinScheduleBudget(() => {
    let next = nextOccurrence(calendar, Math.max(after, snoozed_until ?? after), until);
    while (next !== null && isSkipped(exceptions, next)) {
      const date = skipOfDate(calendar, next);
      const passed = skips?.includes(date) ? Math.max(spanOfSkip(calendar, date)[1], next) : next;
      next = nextOccurrence(calendar, passed, until);
    }
    return next;
  });
}

/** Occurrences that share one row in the history. */
export interface Span {
  first: number;
  last: number;
  count: number;
}

/** The occurrences in (after, until] that would be sent, as one span, or as none if there are no such occurrences. */
export function unskippedSpans(exceptions: Exceptions, after: number, until: number): Span[] {
  const first = after < until ? nextUnskipped(exceptions, after, until) : null;
  if (first === null) return [];
  const count = countUnskipped(exceptions, after, until);
  const last = count === 1 ? first : (countOccurrences(exceptions.calendar, first, until).last ?? first);
  return [{ first, last, count }];
}

/** How many occurrences in (after, until] will be sent. */
export function countUnskipped(exceptions: Exceptions, after: number, until: number): number {
  const { calendar, skips, snoozed_until } = exceptions;
  return withinScheduleBudget(() => {
    const spans = (skips ?? []).map((skip) => spanOfSkip(calendar, skip)).sort(([a], [b]) => a - b);
    let count = 0;
    let from = Math.max(after, snoozed_until ?? after);
    for (const [first, last] of spans) {
      count += countOccurrences(calendar, from, Math.min(first - SECOND, until)).count;
      from = Math.max(from, last);
    }
    return count + countOccurrences(calendar, from, until).count;
  });
}
