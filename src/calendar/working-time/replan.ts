// What an edit of working days means for one schedule. The earlier definition is gone by now, so what was planned
// under it is read from the schedule's rows: each stands for one time of the pattern, its source.
import { isOnChosenDate, moveOfSource, movesOf, runOfMove } from "../exceptions/moves.js";
import { ONCE, usualRunOf } from "../exceptions/sources.js";
import { countOccurrences, nextOccurrence } from "../occurrences.js";
import { firstOfPattern } from "../pattern.js";
import type { Calendar, OnceCalendar } from "../types.js";
import { DAY, SECOND, secondAfter } from "../units.js";
import { fromWall, localDate, toWall } from "../zones/time.js";
import { timeAskedFor } from "./counted.js";
import { firingOf, zoneOf } from "./restricted.js";
import { shiftedTime } from "./shifted.js";

/** How many times of a pattern are looked through for one that was moved. */
const MAX_TIMES_SEARCHED = 48;

export interface Position {
  /** The occurrence that was planned, if the schedule is active. */
  planned: number | null;
  /** How far the pattern has got: `planned`, or the occurrence that a pause took away. */
  reached: number | null;
  /** The latest occurrence that was sent, or is being sent. */
  lastSent: number | null;
  /** Nothing up to this instant may be planned. */
  after: number;
}

export interface Replan {
  calendar: Calendar;
  next: number | null;
  /** Where the edit has moved occurrences that were still to come, at or before `after`. */
  missed: number[];
}

export function replan(edited: Calendar, position: Position): Replan {
  const calendar = edited.kind === "once" ? movedOneOff(edited, position) : withSpent(edited, position);
  const { planned, after } = position;
  const missed = planned === null ? [] : movedIntoPast(calendar, planned, after);
  return { calendar, next: nextOccurrence(calendar, after), missed };
}

function movedOneOff(calendar: OnceCalendar, { lastSent }: Position): Calendar {
  const moved = withOneOffMoved(calendar);
  const staysOnItsDate = localDate(moved.at, zoneOf(calendar)) === localDate(calendar.at, zoneOf(calendar));
  return staysOnItsDate || (lastSent !== null && lastSent >= calendar.at) ? calendar : moved;
}

/** A one-off's `at` is when it fires, because SQL finds its run by that. One that is dropped keeps the time asked for. */
export function withOneOffMoved(calendar: OnceCalendar): OnceCalendar {
  const { askedAt: _, ...rest } = calendar;
  const askedAt = timeAskedFor(calendar);
  const usual = firingOf(calendar, askedAt);
  const move = calendar.exceptions?.find(({ of, to }) => of[0] === ONCE && to !== undefined);
  const at = (move ? (runOfMove(calendar, move, usual) ?? move.to) : usual) ?? askedAt;
  return at === askedAt ? { ...rest, at } : { ...rest, at, askedAt };
}

/** P2: a payroll that went out on the 14th must not go out again because the 15th is no holiday after all. */
function withSpent(calendar: Calendar, { reached, lastSent, after }: Position): Calendar {
  if (lastSent === null) return calendar;
  const source = sourceOf(calendar, lastSent);
  if (source === null || calendar.spent?.includes(source) || (runOf(calendar, source) ?? 0) <= after) return calendar;
  // Otherwise that run belongs to an earlier timing.
  const isOfPattern = source === lastSent || (reached !== null && source < (sourceOf(calendar, reached) ?? 0));
  return isOfPattern ? { ...calendar, spent: [...(calendar.spent?.slice(-3) ?? []), source] } : calendar;
}

/** The instants up to `after` at which the source of `planned` and the times that follow it now fire. */
export function movedIntoPast(calendar: Calendar, planned: number, after: number): number[] {
  if (calendar.kind === "once") return calendar.at <= after && calendar.at !== planned ? [calendar.at] : [];
  const zone = zoneOf(calendar);
  const moved = new Set<number>();
  // A run on a date of someone's choice says nothing about how far the pattern has got.
  const isChosen = isOnChosenDate(calendar, planned);
  let time = isChosen ? firstOfPattern(calendar, secondAfter(after)) : (sourceOf(calendar, planned) ?? Infinity);
  for (let searched = 0; time !== Infinity && searched < MAX_TIMES_SEARCHED; searched++) {
    const usual = usualRunOf(calendar, time);
    if (localDate(usual ?? time, zone) > localDate(after, zone)) break;
    const move = moveOfSource(calendar, time);
    const firing = move ? move.exception.keepsDay && move.to : usual;
    if (firing && firing <= after && firing >= (calendar.startAt ?? 0)) moved.add(firing);
    time = firstOfPattern(calendar, time + SECOND);
  }
  return [...moved];
}

/** When a time of the pattern fires, whether or not someone has moved it. */
function runOf(calendar: Calendar, time: number): number | null {
  return moveOfSource(calendar, time)?.to ?? firingOf(calendar, time);
}

export function isTimeOfPattern(calendar: Calendar, instant: number): boolean {
  return firstOfPattern(calendar, instant, instant) === instant;
}

/** The time of the pattern that an occurrence stands for, whichever days were off when it was planned. */
function sourceOf(calendar: Calendar, occurrence: number): number | null {
  if (isTimeOfPattern(calendar, occurrence)) return occurrence;
  const timeOfDay = (instant: number): number => toWall(instant, zoneOf(calendar)) % DAY;
  // A run that was moved within its day has followed the holidays, so only its time of day tells which it is.
  const [move] = movesOf(calendar)
    .moves.filter(({ to, exception }) =>
      exception.keepsDay ? timeOfDay(to) === timeOfDay(occurrence) : to === occurrence,
    )
    .filter(({ to }) => Math.abs(to - occurrence) < 31 * DAY)
    .sort((a, b) => Math.abs(a.to - occurrence) - Math.abs(b.to - occurrence));
  if (move) return Date.parse(move.exception.of[0] ?? "");
  const shifted = shiftedTime(calendar, occurrence);
  if (shifted !== null) return shifted;
  if (calendar.onDayOff === "previous") {
    let time = firstOfPattern(calendar, occurrence);
    // A frequent pattern has too many times to look through, so the same time of day on its next date is tried first.
    const same =
      time === Infinity
        ? null
        : fromWall(localDate(time, zoneOf(calendar)) * DAY + timeOfDay(occurrence), zoneOf(calendar));
    if (same !== null && same >= time && isTimeOfPattern(calendar, same)) return same;
    for (let searched = 0; time !== Infinity && searched < MAX_TIMES_SEARCHED; searched++) {
      if (timeOfDay(time) === timeOfDay(occurrence)) return time;
      time = firstOfPattern(calendar, time + SECOND);
    }
  }
  const pattern = { ...calendar, hours: undefined, calendarId: undefined, exceptions: undefined };
  return countOccurrences(pattern, occurrence - 31 * DAY, occurrence).last;
}
