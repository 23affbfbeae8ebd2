// An exception names the sources of an occurrence: the times of the pattern that it stands for. Working days and allowed
// hours decide when a source fires, and may roll several onto one occurrence. This file goes from one to the other.
import { iso } from "../../core/time.js";
import { countedDaysOf, firesMoreThanDaily, firstOfPattern } from "../pattern.js";
import type { Calendar, Exception } from "../types.js";
import { DAY, dateOf, formatDate, SECOND } from "../units.js";
import { firingOf, isRestricted, nightEndOf, spentUntil, workDateOf, zoneOf } from "../working-time/restricted.js";
import { shiftedDate, shiftedTime } from "../working-time/shifted.js";
import { isWorkingDay, nearestWorkingDay, workingDaysOf } from "../working-time/working-days.js";
import { fromWall, localDate, startOfDate, toWall } from "../zones/time.js";

/** The names of a one-off's only occurrence, and of a snooze's run. Any other name is an instant or a local date. */
export const ONCE = "once";
export const SNOOZE = "snooze";

export function isDateName(name: string): boolean {
  return /^[\d-]+$/.test(name);
}

export function dateNameOf(calendar: Calendar, instant: number): string {
  return formatDate(localDate(instant, zoneOf(calendar)));
}

/** The first and the last second that an instant or a date covers. */
export function spanOfName(calendar: Calendar, name: string): [number, number] {
  const time = Date.parse(name);
  if (!isDateName(name)) return [time, time];
  const zone = zoneOf(calendar);
  return [startOfDate(dateOf(time), zone), startOfDate(dateOf(time) + 1, zone) - SECOND];
}

/** The first time of the pattern that a name covers, or null if the pattern has none there. */
export function firstNamed(calendar: Calendar, name: string): number | null {
  if (calendar.kind === "once") return name === ONCE ? (calendar.askedAt ?? calendar.at) : null;
  const time = name === ONCE || name === SNOOZE ? Infinity : firstOfPattern(calendar, ...spanOfName(calendar, name));
  return time === Infinity ? null : time;
}

/** When a time of the pattern fires if it is not moved, or null if it is dropped or has had its run. */
export function usualRunOf(calendar: Calendar, time: number): number | null {
  if (!isRestricted(calendar)) return time;
  return spentUntil(calendar, time) === undefined ? firingOf(calendar, time) : null;
}

/** The times of the pattern that fire at an instant. The one that was not shifted comes first. */
export function sourcesOf(calendar: Calendar, occurrence: number): number[] {
  if (!isRestricted(calendar)) return [occurrence];
  const sources = timesNear(calendar, occurrence).filter((time) => usualRunOf(calendar, time) === occurrence);
  return sources.length > 0
    ? sources.sort((a, b) => Math.abs(a - occurrence) - Math.abs(b - occurrence))
    : [occurrence];
}

function timesNear(calendar: Calendar, occurrence: number): number[] {
  const zone = zoneOf(calendar);
  const wall = toWall(occurrence, zone);
  if (firesMoreThanDaily(calendar)) {
    const own = workDateOf(calendar, wall);
    return datesRolledOnto(calendar, own)
      .map((date) => (date === own ? occurrence : fromWall(wall + (date - own) * DAY, zone)))
      .filter((time) => firstOfPattern(calendar, time, time) === time);
  }
  // A time may be rolled to the next working day, and then wait for the hours of the one after that.
  const days = workingDaysOf(calendar);
  const first = nearestWorkingDay(days, nearestWorkingDay(days, dateOf(wall) - 1, -1) - 1, -1);
  const end = startOfDate(nearestWorkingDay(days, dateOf(wall) + 1, 1) + 1, zone);
  const times: number[] = [];
  for (let from = startOfDate(first, zone); ; ) {
    const time = firstOfPattern(calendar, from, end);
    if (time === Infinity) return times;
    times.push(time);
    from = time + SECOND;
  }
}

/** A date, and the days off beside it whose times `on_day_off` rolls towards it. */
export function datesRolledOnto(calendar: Calendar, date: number): number[] {
  const { onDayOff = "skip" } = calendar;
  const [days, step] = [workingDaysOf(calendar), onDayOff === "next" ? -1 : 1];
  const dates = [date];
  for (let day = date + step; onDayOff !== "skip" && !isWorkingDay(days, day); day += step) dates.push(day);
  return dates;
}

/** The names under which an exception holds for the one occurrence at an instant. */
export function namesOfOccurrence(calendar: Calendar, occurrence: number): string[] {
  return calendar.kind === "once" ? [ONCE] : sourcesOf(calendar, occurrence).map((time) => iso(time));
}

/** Hours that cross midnight split a frequent pattern's date between two working days, so a skipped date stays put. */
export function splitsDates(calendar: Calendar): boolean {
  return nightEndOf(calendar) > 0 && firesMoreThanDaily(calendar);
}

/** The names under which an exception holds for all the occurrences on a date. */
export function namesOfDate(calendar: Calendar, name: string): string[] {
  if (splitsDates(calendar)) return [name];
  if (firesMoreThanDaily(calendar)) {
    const dates = datesRolledOnto(calendar, dateOf(Date.parse(name))).map(formatDate);
    return dates.filter((date) => firstNamed(calendar, date) !== null);
  }
  const [first, last] = spanOfName(calendar, name);
  const sources = timesNear(calendar, first).filter((time) => {
    const run = usualRunOf(calendar, time);
    return run !== null && run >= first && run <= last;
  });
  return [...new Set(sources.map((time) => dateNameOf(calendar, time)))];
}

/** Callers tell exceptions apart by identity, so only a shifted one is copied, and once for each calendar. */
const shifted = new WeakMap<Calendar, Exception[]>();

/** Where W or BYSETPOS counts working days, a holiday may have shifted the very times that the exceptions name. */
function shiftedExceptionsOf(calendar: Calendar): Exception[] {
  const { exceptions = [] } = calendar;
  if (exceptions.length === 0 || !countedDaysOf(calendar)) return exceptions;
  const follow = (name: string): string => {
    if (name === ONCE || name === SNOOZE) return name;
    if (!isDateName(name)) return iso(shiftedTime(calendar, Date.parse(name)) ?? Date.parse(name));
    const date = dateOf(Date.parse(name));
    return formatDate(shiftedDate(calendar, date) ?? date);
  };
  const followed = (exception: Exception): Exception => {
    const of = exception.of.map(follow);
    return of.join() === exception.of.join() ? exception : { ...exception, of };
  };
  const copies = shifted.get(calendar) ?? exceptions.map(followed);
  shifted.set(calendar, copies);
  return copies;
}

/** A calendar's exceptions, without those of its rule that a caller has replaced. */
export function exceptionsInForce(calendar: Calendar): Exception[] {
  const exceptions = shiftedExceptionsOf(calendar);
  const own = new Set(exceptions.flatMap(({ of, fromRule }) => (fromRule ? [] : of)));
  return exceptions.filter(({ of, fromRule }) => !fromRule || !of.some((name) => own.has(name)));
}
