// Skips and snoozes leave a schedule's occurrences as they are, and say which of them are not to be sent. Such an
// occurrence still gets its execution, so that the history says what became of it.
import { iso } from "../../core/time.js";
import { countOccurrences, nextOccurrence } from "../occurrences.js";
import { firesMoreThanDaily } from "../pattern.js";
import { charge, withinScheduleBudget } from "../steps.js";
import type { Calendar, Exception } from "../types.js";
import { SECOND } from "../units.js";
import { timeAskedFor } from "../working-time/counted.js";
import { firingOf, isRestricted } from "../working-time/restricted.js";
import { isOnChosenDate, movesOf, moveTo } from "./moves.js";
import {
  dateNameOf,
  firstNamed,
  isDateName,
  namesOfDate,
  ONCE,
  SNOOZE,
  sourcesOf,
  spanOfName,
  splitsDates,
  usualRunOf,
} from "./sources.js";
import { type Exceptions, exceptionsOf } from "./stored.js";

export interface Skip {
  exception: Exception;
  /** The local date or the instant on which the skipped occurrences now fall. */
  name: string;
}

const worked = new WeakMap<Exceptions, Skip[]>();

/** Where the skips of occurrences that are not moved now fall. */
export function usualSkipsOf(row: Exceptions): Skip[] {
  if (row.skips === null && !row.calendar.exceptions) return [];
  charge(40);
  const skips = worked.get(row) ?? workOut(row);
  worked.set(row, skips);
  return skips;
}

function workOut(row: Exceptions): Skip[] {
  const exceptions = exceptionsOf(row);
  const excepted = new Set(exceptions.flatMap(({ of }) => of));
  return exceptions
    .filter(({ skipped, to }) => skipped && to === undefined)
    .flatMap((exception) => {
      const names = new Set(exception.of.flatMap((source) => landingOf(row.calendar, source, excepted) ?? []));
      return [...names].map((name) => ({ exception, name }));
    });
}

/** Null if nothing of that name fires, or if a time that is not skipped has been rolled onto the same occurrence. */
function landingOf(calendar: Calendar, source: string, excepted: Set<string>): string | null {
  if (calendar.kind === "once") return source === ONCE ? iso(calendar.at) : null;
  if (source === ONCE || source === SNOOZE) return null;
  if (!isRestricted(calendar) || (isDateName(source) && splitsDates(calendar))) return source;
  const isWholeDate = isDateName(source) && firesMoreThanDaily(calendar);
  // The hours of a frequent pattern drop some of a date's times, and leave the date where it is.
  const rule = isWholeDate ? { ...calendar, hours: undefined } : calendar;
  const time = firstNamed(rule, source);
  const run = time === null ? null : usualRunOf(rule, time);
  if (run === null) return null;
  const name = isDateName(source) ? dateNameOf(calendar, run) : iso(run);
  const isSkippedWhole = isWholeDate
    ? namesOfDate(calendar, name).every((date) => excepted.has(date))
    : sourcesOf(calendar, run).every((each) => excepted.has(iso(each)) || excepted.has(dateNameOf(calendar, each)));
  return isSkippedWhole ? name : null;
}

/** Every skip that covers something, in order: those of usual occurrences, of moved runs, and of a snooze's run. */
export function skipsOf(row: Exceptions): Skip[] {
  const { calendar, snoozed_until } = row;
  const coversOccurrence = ({ name }: Skip): boolean => {
    const [first, last] = spanOfName(calendar, name);
    return nextOccurrence(calendar, first - 1, last) !== null;
  };
  const moved = movesOf(calendar).moves.filter(({ exception }) => exception.skipped);
  const ofSnooze = snoozed_until !== null && snoozedRun(row) === null ? exceptionsOf(row) : [];
  return [
    ...usualSkipsOf(row).filter(coversOccurrence),
    ...moved.map(({ exception, to }) => ({ exception, name: iso(to) })),
    ...ofSnooze.flatMap((exception) =>
      exception.of[0] === SNOOZE && exception.listedAs === iso(snoozed_until)
        ? { exception, name: exception.listedAs }
        : [],
    ),
  ].sort((a, b) => a.name.localeCompare(b.name));
}

/** The skip that covers an instant, whether or not a moved run is there. */
function skipCovering(row: Exceptions, instant: number): Skip | undefined {
  const skips = usualSkipsOf(row);
  if (skips.length === 0) return undefined;
  const date = dateNameOf(row.calendar, instant);
  const time = iso(instant);
  return skips.find(({ name }) => name === date) ?? skips.find(({ name }) => name === time);
}

/** A moved run belongs to another time, so the skip of the date that it is moved to does not cover it. */
export function isSkipped(row: Exceptions, occurrence: number): boolean {
  const move = moveTo(row.calendar, occurrence);
  return move ? move.exception.skipped === true : skipCovering(row, occurrence) !== undefined;
}

/** The date, if an occurrence is skipped as one of a whole day's, and so cannot be brought back by itself. */
export function skippedDateOf(row: Exceptions, occurrence: number): string | null {
  const name = moveTo(row.calendar, occurrence) ? undefined : skipCovering(row, occurrence)?.name;
  return name && isDateName(name) && firesMoreThanDaily(row.calendar) ? name : null;
}

/** The snooze's own run, unless that is skipped too. A skipped date does not cover it. */
export function snoozedRun({ calendar, skips, snoozed_until }: Exceptions): number | null {
  if (snoozed_until === null || !skips?.includes(iso(snoozed_until))) return snoozed_until;
  const listed = calendar.exceptions?.filter(({ listedAs }) => listedAs === iso(snoozed_until)) ?? [];
  return listed.length === 0 || listed.some(({ of }) => of[0] === SNOOZE) ? null : snoozed_until;
}

/** A one-off whose day has become a day off keeps its occurrence, so that it is sent if the day is worked after all. */
export function isDroppedOneOff(calendar: Calendar): boolean {
  if (calendar.kind !== "once" || calendar.calendarId === undefined) return false;
  return !isOnChosenDate(calendar, calendar.at) && firingOf(calendar, timeAskedFor(calendar)) === null;
}

/** The first occurrence in (after, until] that will be sent. */
export function nextUnskipped(row: Exceptions, after: number, until?: number): number | null {
  const { calendar, snoozed_until } = row;
  if (isDroppedOneOff(calendar)) return null;
  return withinScheduleBudget(() => {
    let next = nextOccurrence(calendar, Math.max(after, snoozed_until ?? after), until);
    while (next !== null && isSkipped(row, next)) next = nextOccurrence(calendar, endOfSkip(row, next), until);
    return next;
  });
}

/** How far a search may jump from a skipped occurrence. A skipped date may hold 86,400 of them. */
function endOfSkip(row: Exceptions, occurrence: number): number {
  const skip = skipCovering(row, occurrence);
  if (!skip) return occurrence;
  const nextMoved = movesOf(row.calendar).moves.find(({ to }) => to > occurrence)?.to ?? Infinity;
  return Math.max(Math.min(spanOfName(row.calendar, skip.name)[1], nextMoved - SECOND), occurrence);
}

/** Occurrences that share one row in the history. */
export interface Span {
  first: number;
  last: number;
  count: number;
}

/** The occurrences in (after, until] that would be sent, as one span, or as none if there are no such occurrences. */
export function unskippedSpans(row: Exceptions, after: number, until: number): Span[] {
  const first = after < until ? nextUnskipped(row, after, until) : null;
  if (first === null) return [];
  const count = countUnskipped(row, after, until);
  const last = count === 1 ? first : (countOccurrences(row.calendar, first, until).last ?? first);
  return [{ first, last, count }];
}

/** How many occurrences in (after, until] will be sent. */
export function countUnskipped(row: Exceptions, after: number, until: number): number {
  const { calendar, snoozed_until } = row;
  if (isDroppedOneOff(calendar)) return 0;
  return withinScheduleBudget(() => {
    const spans = usualSkipsOf(row).map(({ name }) => spanOfName(calendar, name));
    const start = Math.max(after, snoozed_until ?? after);
    let count = 0;
    let from = start;
    for (const [first, last] of spans.sort(([a], [b]) => a - b)) {
      count += countOccurrences(calendar, from, Math.min(first - SECOND, until)).count;
      from = Math.max(from, last);
    }
    // The count so far has a moved run unless it lies in a span, but only its own skip decides whether it is sent.
    for (const { to, exception } of movesOf(calendar).moves) {
      if (to > start && to <= until) count += Number(!!skipCovering(row, to)) - Number(!!exception.skipped);
    }
    return count + countOccurrences(calendar, from, until).count;
  });
}
