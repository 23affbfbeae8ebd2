// Applies working days and allowed hours to the times of a pattern. The rule for a day off comes first, by the date
// of the pattern's time. A time outside the hours then waits for their next opening on a working day, unless the
// pattern fires more than daily: that one is dropped.
import { countOfPattern, firesMoreThanDaily, firstOfPattern } from "../pattern.js";
import type { Calendar, Hours } from "../types.js";
import { DAY, dateOf, SECOND } from "../units.js";
import { fromWall, localDate, offsetsNear, startOfDate, toWall } from "../zones/time.js";
import { isWorkingDay, landingDate, nearestWorkingDay, workingDaysOf } from "./working-days.js";

/** A pattern whose times are all dropped for this many of its dates in a row is taken never to fire. */
const MAX_DATES_SEARCHED = 1000;

export function isRestricted({ hours, calendarId }: Calendar): boolean {
  return hours !== undefined || calendarId !== undefined;
}

/** The instant at which a time of the pattern fires, or null if it is dropped. Bounds are not looked at. */
export function firingOf(calendar: Calendar, time: number): number | null {
  const zone = zoneOf(calendar);
  const wall = toWall(time, zone);
  const date = landingDate(workingDaysOf(calendar), calendar.onDayOff ?? "skip", dateOf(wall));
  if (date === null) return null;
  const moved = date === dateOf(wall) ? time : fromWall(date * DAY + (wall % DAY), zone);
  const allowed = nextAllowed(calendar, moved);
  return allowed !== moved && firesMoreThanDaily(calendar) ? null : allowed;
}

/** The instant itself if it is within the hours of a working day, or else their next opening on one. */
export function nextAllowed(calendar: Calendar, instant: number): number {
  const { hours = { from: 0, to: DAY } } = calendar;
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const wall = toWall(instant, zone);
  if (isWorkingDay(days, dateOf(wall)) && firstTimeWithin(hours, wall % DAY) === wall % DAY) return instant;
  const date = nearestWorkingDay(days, dateOf(wall) + (wall % DAY < hours.from ? 0 : 1), 1);
  const opening = date * DAY + hours.from;
  const first = fromWall(opening, zone);
  // Otherwise the clocks have gone back, and it opens for a second time.
  return first > instant ? first : instant + opening - wall;
}

/** The first occurrence in [from, to], or Infinity. `from` is a whole second. */
export function firstRestricted(calendar: Calendar, from: number, to: number): number {
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const { onDayOff = "skip" } = calendar;
  const isFrequent = firesMoreThanDaily(calendar);
  const fromWallTime = toWall(from, zone);
  const fromDate = dateOf(fromWallTime);
  let cursor = earliestSource(calendar, from);
  let best = Infinity;

  for (let searched = 0, lastDate = 0; searched < MAX_DATES_SEARCHED; ) {
    const time = firstOfPattern(calendar, cursor);
    if (time === Infinity) break;
    const wall = toWall(time, zone);
    const date = dateOf(wall);
    if (date !== lastDate) [searched, lastDate] = [searched + 1, date];
    const landing = landingDate(days, onDayOff, date);
    if ((landing ?? date) > localDate(Math.min(best, to), zone)) break;

    const firing = calendar.spent?.includes(time) ? null : firingOf(calendar, time);
    const isFound = firing !== null && firing >= from;
    if (isFound) best = Math.min(best, firing);
    if (isFound && onDayOff === "skip") break;
    cursor = time + SECOND;
    if (!isFrequent) continue;

    // A frequent pattern is not walked: go to the first time of this date that may still count.
    const isDateDone = isFound || landing === null || landing < fromDate;
    const earliest = Math.max(wall % DAY, landing === fromDate ? fromWallTime % DAY : 0);
    const wanted = isDateDone ? DAY : firstTimeWithin(calendar.hours, earliest);
    cursor = Math.max(cursor, Math.min(fromWall(date * DAY + wanted, zone), nextClockChange(zone, time)));
  }
  return best <= to ? best : Infinity;
}

/** No time of the pattern before this fires at or after `from`. */
function earliestSource(calendar: Calendar, from: number): number {
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const mayWait = calendar.hours !== undefined && !firesMoreThanDaily(calendar);
  if (!mayWait && calendar.onDayOff !== "next") return from;
  const workingDayBefore = (date: number): number => nearestWorkingDay(days, date - 1, -1);
  const landing = mayWait ? workingDayBefore(localDate(from, zone)) : localDate(from, zone);
  return startOfDate(calendar.onDayOff === "next" ? workingDayBefore(landing) + 1 : landing, zone);
}

/** The number of occurrences on one date within [from, to], or null if they must be counted one by one. */
export function countOnDate(calendar: Calendar, date: number, from: number, to: number): number | null {
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const { onDayOff = "skip", hours = { from: 0, to: DAY } } = calendar;
  const takesMoved = onDayOff !== "skip" && !isWorkingDay(days, date + (onDayOff === "next" ? -1 : 1));
  const midnight = startOfDate(date, zone);
  const changesClocks = offsetsNear(zone, midnight).changeAt !== Infinity;
  if (takesMoved || changesClocks || calendar.spent || !firesMoreThanDaily(calendar)) return null;
  const countBetween = (start: number, end: number): number =>
    countOfPattern(calendar, Math.max(midnight + start, from), Math.min(midnight + end - SECOND, to));
  if (hours.from < hours.to) return countBetween(hours.from, hours.to);
  return countBetween(0, hours.to) + countBetween(hours.from, DAY);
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
