import { occurrencesBetween, resolveCalendar } from "../../src/calendar/index.js";
import { TicklessError } from "../../src/contract/errors.js";

/** A Wednesday. */
export const NOW = Date.parse("2027-01-13T10:20:30.400Z");

export const iso = (instant) => new Date(instant).toISOString().replace(".000", "");

export const upcoming = (calendar, count, after = NOW) => occurrencesBetween(calendar, after, Infinity, count).map(iso);

export const preview = (timing, count = 3, now = NOW) => upcoming(resolveCalendar(timing, { now }), count, now);

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof TicklessError) return error;
    throw error;
  }
  throw new Error("Expected a refusal");
}

export const refusal = (timing, options = {}) => thrownBy(() => resolveCalendar(timing, { now: NOW, ...options }));
