import { charge } from "../steps.js";
import type { Calendar, OnDayOff, Restrictions, WorkingDays } from "../types.js";
import { weekdayOf } from "../units.js";

export type Days = Omit<WorkingDays, "id" | "revision">;

export const MONDAY_TO_FRIDAY: Days = { weekdays: [1, 2, 3, 4, 5], holidays: [], extra: [] };

/** An extra working day wins over a holiday, and both over the weekday. */
export function isWorkingDay(days: Days | undefined, date: number): boolean {
  if (!days) return true;
  charge(1);
  return has(days.extra, date) || (days.weekdays.includes(weekdayOf(date)) && !has(days.holidays, date));
}

/** The date itself, if it is a working day. There always is one, because a week has a working day. */
export function nearestWorkingDay(days: Days | undefined, date: number, direction: 1 | -1): number {
  let found = date;
  while (!isWorkingDay(days, found)) found += direction;
  return found;
}

/** The date on which a time of `date` fires, or null if it is dropped. */
export function landingDate(days: WorkingDays | undefined, onDayOff: OnDayOff, date: number): number | null {
  if (onDayOff === "skip") return isWorkingDay(days, date) ? date : null;
  return nearestWorkingDay(days, date, onDayOff === "next" ? 1 : -1);
}

/** Throws rather than let a schedule fire on its days off because a read left their definition out. */
export function workingDaysOf({ calendarId, workingDays }: Restrictions): WorkingDays | undefined {
  if (calendarId === undefined || workingDays) return workingDays;
  throw new Error(`The calendar ${JSON.stringify(calendarId)} does not exist.`);
}

/** The calendar as it is stored. */
export function storedCalendar({ workingDays: _, ...calendar }: Calendar): Calendar {
  return calendar;
}

function has(sorted: number[], value: number): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === value;
}
