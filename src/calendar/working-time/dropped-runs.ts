// How many runs an edit of working days takes from a schedule: those that were ahead, and will now not be sent at all.
// A run that merely goes to another day is not among them, unless that day is over or has the same run already.
import { isOnChosenDate } from "../exceptions/moves.js";
import { countUnskipped } from "../exceptions/skips.js";
import type { Exceptions } from "../exceptions/stored.js";
import type { Calendar, WorkingDays } from "../types.js";
import { DAY, dateOf, SECOND } from "../units.js";
import { startOfDate } from "../zones/time.js";
import { timeAskedFor } from "./counted.js";
import { withOneOffMoved } from "./replan.js";
import { firingOf, zoneOf } from "./restricted.js";
import { isWorkingDay } from "./working-days.js";

/** A weekday that becomes a day off drops runs for ever, so the count needs an end. */
const DAYS_COUNTED = 366;

export interface DaysEdit {
  old: WorkingDays;
  edited: WorkingDays;
  /** The stretches of dates, both ends inclusive, outside which the edit changes no run. */
  stretches: [first: number, last: number][];
}

/**
 * Each stretch is a whole month, because a rule may count the working days of its month. It goes on to days that are
 * worked before and after the edit, so that no run is rolled across its ends.
 */
export function describeDaysEdit(old: WorkingDays, edited: WorkingDays, now: number): DaysEdit {
  const today = dateOf(now);
  const stretches: DaysEdit["stretches"] = [];
  const widened = (date: number, step: 1 | -1): number => {
    let end = date;
    while (!(isWorkingDay(old, end) && isWorkingDay(edited, end)) && Math.abs(end - date) < DAYS_COUNTED) end += step;
    return end;
  };
  // A day off of last week may have been rolled to one that is still ahead.
  for (let date = today - 31; date <= today + DAYS_COUNTED; date++) {
    if (isWorkingDay(old, date) === isWorkingDay(edited, date)) continue;
    const day = new Date(date * DAY);
    const first = widened(dateOf(Date.UTC(day.getUTCFullYear(), day.getUTCMonth())), -1);
    const last = widened(dateOf(Date.UTC(day.getUTCFullYear(), day.getUTCMonth() + 1, 0)), 1);
    const previous = stretches.at(-1);
    if (previous && previous[1] >= first) previous[1] = last;
    else stretches.push([first, last]);
  }
  return { old, edited, stretches };
}

export function countDroppedRuns(row: Exceptions, { old, edited, stretches }: DaysEdit, now: number): number {
  const before = { ...row, calendar: { ...row.calendar, workingDays: old } };
  const calendar: Calendar = { ...row.calendar, workingDays: edited };
  if (calendar.kind === "once") {
    const isDropped = firingOf(calendar, timeAskedFor(calendar)) === null || withOneOffMoved(calendar).at <= now;
    return isDropped && !isOnChosenDate(calendar, calendar.at) ? countUnskipped(before, now, calendar.at) : 0;
  }
  // A holiday that the same edit withdraws gives a run back, which must not hide that another is dropped.
  const holidays = [...new Set([...old.holidays, ...edited.holidays])].sort((a, b) => a - b);
  const versions: Exceptions[] = [{ ...row, calendar }];
  if (calendar.onDayOff === "skip" && holidays.length > edited.holidays.length)
    versions.push({ ...row, calendar: { ...calendar, workingDays: { ...edited, holidays } } });
  const zone = zoneOf(calendar);
  return stretches.reduce((dropped, [first, last]) => {
    const range = [Math.max(startOfDate(first, zone) - SECOND, now), startOfDate(last + 1, zone) - SECOND] as const;
    const left = Math.min(...versions.map((version) => countUnskipped(version, ...range)));
    return dropped + Math.max(countUnskipped(before, ...range) - left, 0);
  }, 0);
}
