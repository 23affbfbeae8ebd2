export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

/** 9999-12-31T23:59:59Z. Later instants have no four-digit ISO 8601 form. */
export const LAST_INSTANT = 253_402_300_799_000;

export function roundDown(time: number, unit: number): number {
  return Math.floor(time / unit) * unit;
}

export function roundUp(time: number, unit: number): number {
  return Math.ceil(time / unit) * unit;
}

/** The first whole second strictly after `time`. */
export function secondAfter(time: number): number {
  return roundDown(time, SECOND) + SECOND;
}

/** `month` counts from 1. */
export function daysInMonth(year: number, month: number): number {
  return (Date.UTC(year, month, 1) - Date.UTC(year, month - 1, 1)) / DAY;
}

/** The date of a wall time, counted in days since 1970-01-01. */
export function dateOf(wall: number): number {
  return Math.floor(wall / DAY);
}

/** 0 is Sunday. */
export function weekdayOf(date: number): number {
  return (((date + 4) % 7) + 7) % 7;
}

/** Such as "2027-03-01". */
export function formatDate(date: number): string {
  return new Date(date * DAY).toISOString().slice(0, 10);
}

export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
