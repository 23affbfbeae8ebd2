// When W or BYSETPOS counts working days, an edit of those days shifts the times of the pattern itself. What was planned,
// sent, skipped or moved under the earlier days names a time that the pattern has no more. This file finds its successor.
import { countedDaysOf, firstOfPattern } from "../pattern.js";
import { periodAround } from "../rrule/wall.js";
import type { Calendar } from "../types.js";
import { DAY, dateOf, SECOND } from "../units.js";
import { fromWall, localDate, startOfDate, toWall } from "../zones/time.js";
import { zoneOf } from "./restricted.js";
import { isWorkingDay } from "./working-days.js";

/** As long as a New Year's closure with its weekends. A date that is further from any run was never one's. */
const MAX_SHIFT_DAYS = 16;

/** The date to which the pattern's times of `date` have been shifted. Null if they are still there, or if it had none. */
export function shiftedDate(calendar: Calendar, date: number): number | null {
  const days = countedDaysOf(calendar);
  if (!days) return null;
  const zone = zoneOf(calendar);
  const [first, end] = periodAround(
    calendar.kind === "rrule" ? calendar.rule : { freq: "MONTHLY", weekStart: 1 },
    date,
  );
  const last = startOfDate(Math.min(end, date + MAX_SHIFT_DAYS + 1), zone) - SECOND;
  const dates: number[] = [];
  for (let from = Math.max(first, date - MAX_SHIFT_DAYS); ; ) {
    const time = firstOfPattern(calendar, startOfDate(from, zone), last);
    if (time === Infinity) break;
    dates.push(localDate(time, zone));
    from = Math.max(from, localDate(time, zone)) + 1;
  }
  if (dates.includes(date)) return null;
  // A new holiday pushes a position that counts from the start later, and one that counts from the end sooner.
  const signs = new Set(calendar.kind === "rrule" ? calendar.rule.positions?.map(Math.sign) : []);
  const isPushed = signs.size === 1 && !isWorkingDay(days, date);
  const candidates = isPushed ? dates.filter((each) => signs.has(Math.sign(each - date))) : dates;
  return (
    (candidates.length > 0 ? candidates : dates).sort((a, b) => Math.abs(a - date) - Math.abs(b - date))[0] ?? null
  );
}

/** Like `shiftedDate`, for an instant. The result is a time of the pattern, at the same time of day if it has one. */
export function shiftedTime(calendar: Calendar, time: number): number | null {
  if (!countedDaysOf(calendar)) return null;
  const zone = zoneOf(calendar);
  const wall = toWall(time, zone);
  const date = shiftedDate(calendar, dateOf(wall));
  if (date === null) return null;
  const same = fromWall(date * DAY + (wall % DAY), zone);
  return firstOfPattern(calendar, same, same) === same ? same : firstOfPattern(calendar, startOfDate(date, zone));
}
