// Applies working days and allowed hours to the times of a pattern. The rule for a day off comes first, by the date
// of the pattern's time. A time outside the hours then waits for their next opening on a working day, unless the
// pattern fires more than daily: that one is dropped. If the hours cross midnight, the early morning counts as the day before.
import { firesMoreThanDaily, firstOfPattern } from "../pattern.js";
import { spend } from "../steps.js";
import type { Calendar, Hours } from "../types.js";
import { DAY, dateOf, SECOND } from "../units.js";
import { fromWall, localDate, offsetsNear, startOfDate, toWall } from "../zones/time.js";
import { isWorkingDay, landingDate, nearestWorkingDay, workingDaysOf } from "./working-days.js";

/**
 * A pattern is taken never to fire once its times have all been dropped on this many dates in a row, over at least this
 * many years. The rarer a pattern is, the fewer of its dates can be afforded.
 */
const GIVE_UP_AFTER = [
  { dates: 1000, years: 0 },
  { dates: 50, years: 3 },
  { dates: 0, years: 100 },
];
const NO_GAP: Hours = { from: 0, to: 0 };

/** `spent` counts, because it outlasts an edit that takes the working days away. */
export function isRestricted({ hours, calendarId, spent }: Calendar): boolean {
  return hours !== undefined || calendarId !== undefined || spent !== undefined;
}

/** The instant at which a time of the pattern fires, or null if it is dropped. Bounds are not looked at. */
export function firingOf(calendar: Calendar, time: number): number | null {
  const zone = zoneOf(calendar);
  const wall = toWall(time, zone);
  // The count has already chosen this date, so the run may wait for the hours but is never dropped.
  if (calendar.kind === "once" && calendar.counted) return nextAllowed(calendar, time);
  const date = landingOf(calendar, wall);
  if (date === null) return null;
  const moved = date === dateOf(wall) ? time : fromWall(date * DAY + (wall % DAY), zone);
  const allowed = nextAllowed(calendar, moved);
  return allowed !== moved && firesMoreThanDaily(calendar) ? null : allowed;
}

/** If a time of the pattern has had its run, gives the last time on its date that has. */
export function spentUntil(calendar: Calendar, time: number): number | undefined {
  const dateAt = (instant: number): number => localDate(instant, zoneOf(calendar));
  return calendar.spent?.findLast((last) => time <= last && dateAt(time) === dateAt(last));
}

/** The time of day until which the night of the day before lasts, or 0. */
export function nightEndOf({ hours, followsWorkingDays }: Calendar): number {
  return followsWorkingDays && hours && hours.to < hours.from ? hours.to : 0;
}

/** The date that decides whether a wall time is on a working day. */
export function workDateOf(calendar: Calendar, wall: number): number {
  return dateOf(wall - nightEndOf(calendar));
}

/** The date on which a wall time fires, apart from any wait for the hours, or null if its day is off. */
function landingOf(calendar: Calendar, wall: number): number | null {
  const own = workDateOf(calendar, wall);
  const landing = landingDate(workingDaysOf(calendar), calendar.onDayOff ?? "skip", own);
  return landing === null ? null : landing + dateOf(wall) - own;
}

/** The instant itself if it is within the hours of a working day, or else their next opening on one. */
export function nextAllowed(calendar: Calendar, instant: number): number {
  const { hours = { from: 0, to: DAY } } = calendar;
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const wall = toWall(instant, zone);
  if (isWorkingDay(days, workDateOf(calendar, wall)) && firstTimeWithin(hours, wall % DAY) === wall % DAY)
    return instant;
  const date = nearestWorkingDay(days, dateOf(wall) + (wall % DAY < hours.from ? 0 : 1), 1);
  const opening = date * DAY + hours.from;
  const first = fromWall(opening, zone);
  // Otherwise the clocks have gone back, and it opens for a second time.
  return first > instant ? first : instant + opening - wall;
}

/** The first occurrence in [from, to], or Infinity. `from` is a whole second. */
export function firstRestricted(calendar: Calendar, from: number, to: number): number {
  const zone = zoneOf(calendar);
  const { onDayOff = "skip" } = calendar;
  const isFrequent = firesMoreThanDaily(calendar);
  const fromWallTime = toWall(from, zone);
  const fromDate = dateOf(fromWallTime);
  let cursor = earliestSource(calendar, from);
  let best = Infinity;
  let searchUntil = latestSource(calendar, to);

  for (let searched = 0, firstTime = Infinity, lastDate = 0; ; ) {
    spend(8);
    const time = firstOfPattern(calendar, cursor, searchUntil);
    if (time === Infinity) break;
    const wall = toWall(time, zone);
    const date = dateOf(wall);
    if (date !== lastDate) [searched, lastDate] = [searched + 1, date];
    firstTime = Math.min(firstTime, time);
    for (const { dates, years } of GIVE_UP_AFTER) {
      if (searched >= dates) searchUntil = Math.min(searchUntil, firstTime + years * 366 * DAY);
    }
    const landing = landingOf(calendar, wall);
    const isEarlyMorning = workDateOf(calendar, wall) < date;
    // The evening of a later night may still be moved to the day before this morning's.
    if ((landing ?? date) - Number(isEarlyMorning) > localDate(Math.min(best, to), zone)) break;

    const spent = spentUntil(calendar, time);
    if (spent !== undefined) {
      cursor = spent + SECOND;
      continue;
    }
    const firing = firingOf(calendar, time);
    const isFound = firing !== null && firing >= from;
    if (isFound) best = Math.min(best, firing);
    if (isFound && onDayOff === "skip") break;
    if (isFound) searchUntil = Math.min(searchUntil, latestSource(calendar, best));
    cursor = time + SECOND;
    if (!isFrequent) continue;

    // A frequent pattern is not walked: go to the first time of this date that may still count.
    const isDropped = landing === null || landing < fromDate;
    const gap = isDropped || landing === date ? NO_GAP : missingTimes(zone, landing);
    const earliest = landing === fromDate ? fromWallTime % DAY : 0;
    const wanted = isDropped ? DAY : nextTimeWanted(calendar.hours, gap, wall % DAY, earliest, isFound);
    const next = fromWall(date * DAY + (isEarlyMorning ? Math.min(wanted, nightEndOf(calendar)) : wanted), zone);
    cursor = Math.max(cursor, Math.min(next, nextClockChange(zone, time)));
  }
  return best <= to ? best : Infinity;
}

/**
 * The first time of day from `time` on that may fire within the hours, at or after `earliest`, and before one that was
 * found. A time that is moved into the gap fires later by its length, so times after the gap can still come before it.
 */
function nextTimeWanted(
  hours: Hours | undefined,
  gap: Hours,
  time: number,
  earliest: number,
  isFound: boolean,
): number {
  const isInGap = time >= gap.from && time < gap.to;
  if (isFound && !isInGap) return DAY;
  const unshifted = firstTimeWithin(hours, Math.max(isInGap ? gap.to : time, earliest));
  if (isFound || time >= gap.to) return unshifted;
  const length = gap.to - gap.from;
  const shifted = firstTimeWithin(hours, Math.max(Math.max(time, gap.from) + length, earliest)) - length;
  return shifted < gap.to ? Math.min(shifted, unshifted) : unshifted;
}

/** The times of day that a date lacks because the clocks go forward. */
function missingTimes(zone: string, date: number): Hours {
  const { before, after, changeAt } = offsetsNear(zone, date * DAY);
  const from = changeAt + before - date * DAY;
  return after > before && from >= 0 && from < DAY ? { from, to: from + after - before } : NO_GAP;
}

/** No time of the pattern before this fires at or after `from`. */
function earliestSource(calendar: Calendar, from: number): number {
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const mayWait = calendar.hours !== undefined && !firesMoreThanDaily(calendar);
  if (!mayWait && calendar.onDayOff !== "next") return from;
  const workingDayBefore = (date: number): number => nearestWorkingDay(days, date - 1, -1);
  const date = workDateOf(calendar, toWall(from, zone));
  const landing = mayWait ? workingDayBefore(date) : date;
  return startOfDate(calendar.onDayOff === "next" ? workingDayBefore(landing) + 1 : landing, zone);
}

/** No time of the pattern after this fires by `to`. The spare days cover any zone. */
function latestSource(calendar: Calendar, to: number): number {
  const date = dateOf(to) + 2;
  return ((calendar.onDayOff === "previous" ? nearestWorkingDay(workingDaysOf(calendar), date, 1) : date) + 2) * DAY;
}

/** The first time of day at or after `time` that lies within the hours, or DAY. */
function firstTimeWithin(hours: Hours | undefined, time: number): number {
  if (!hours) return time;
  if (hours.from < hours.to) return time < hours.to ? Math.max(time, hours.from) : DAY;
  return time < hours.to ? time : Math.max(time, hours.from);
}

function nextClockChange(zone: string, instant: number): number {
  const { changeAt } = offsetsNear(zone, instant);
  return changeAt > instant ? changeAt : Infinity;
}

export function zoneOf({ timezone }: Calendar): string {
  return timezone ?? "UTC";
}
