// Delays that are counted in working days, such as "3 working days".
import { parseDelay, readWorkingDayCount } from "../input/delay.js";
import type { Calendar, OnceCalendar } from "../types.js";
import { DAY, dateOf, roundUp, SECOND } from "../units.js";
import { fromWall, toWall } from "../zones/time.js";
import { zoneOf } from "./restricted.js";
import { type Days, MONDAY_TO_FRIDAY, nearestWorkingDay, workingDaysOf } from "./working-days.js";

/** The same wall time as `from`, on the `count`th working day after its date. Zero waits only if that date is off. */
export function afterWorkingDays(days: Days, count: number, from: number, zone: string): number {
  const wall = toWall(from, zone);
  let date = count === 0 ? nearestWorkingDay(days, dateOf(wall), 1) : dateOf(wall);
  for (let left = count; left > 0; left--) date = nearestWorkingDay(days, date + 1, 1);
  return date === dateOf(wall) ? from : fromWall(date * DAY + (wall % DAY), zone);
}

/** The days by which a schedule counts. */
export function countingDaysOf(calendar: Calendar): Days {
  return workingDaysOf(calendar) ?? MONDAY_TO_FRIDAY;
}

/**
 * The whole second at which a delay such as "2d" or "3 working days" ends, if it begins at `from`. Working days are
 * those of the schedule's calendar and zone, or of Monday to Friday and UTC. Allowed hours are not applied.
 */
export function endOfDelay(calendar: Calendar, text: string, field: string, from: number): number {
  const count = readWorkingDayCount(text, field);
  if (count === undefined) return roundUp(from + parseDelay(text, field), SECOND);
  return roundUp(afterWorkingDays(countingDaysOf(calendar), count, from, zoneOf(calendar)), SECOND);
}

/**
 * The time that a one-off asks for under its present working days. A new holiday puts off one that was counted. It never
 * comes sooner, because the earlier time might have passed, and the run would be lost.
 */
export function timeAskedFor(calendar: OnceCalendar): number {
  const { at, askedAt = at, counted } = calendar;
  if (!counted) return askedAt;
  const [days, zone] = [countingDaysOf(calendar), zoneOf(calendar)];
  const recounted = afterWorkingDays(days, counted.days, counted.from, zone);
  return afterWorkingDays(days, 0, Math.max(askedAt, recounted), zone);
}
