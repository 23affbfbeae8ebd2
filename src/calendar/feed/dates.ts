// Works out which dates an event of a feed covers.
import { resolveCalendar } from "../input/resolve.js";
import { occurrencesBetween } from "../occurrences.js";
import { spend } from "../steps.js";
import { DAY, dateOf, formatDate, HOUR, roundDown } from "../units.js";
import { MAX_DATES } from "../working-time/day-lists.js";
import { toWall } from "../zones/time.js";
import { type FeedEvent, refuseFeed } from "./parse.js";

/** An event that repeats is written out from a year ago until this far ahead. */
const YEARS_AHEAD = 20;
/**
 * Some feeds give a whole day as its local midnight in UTC, and name no zone. From 11:00 UTC on, that midnight is taken
 * to begin the next date, as it does in a New Zealand summer.
 */
const EASTERNMOST_OFFSET = 13 * HOUR;

export function lastsAllDay(event: FeedEvent): boolean {
  const start = requireStart(event);
  const length = lengthOf(event);
  return !start.includes("T") || length >= DAY - HOUR || (length <= 0 && wallOf(event, start) % DAY === 0);
}

/** The dates of the occurrence that a changed event replaces. It is empty for any other event. */
export function replacedDates(event: FeedEvent): number[] {
  return event.stamps("recurrence-id").map((stamp) => dateOfStamp(event, stamp));
}

/** `replaced` holds the dates of occurrences that other events take the place of. */
export function* datesOf(event: FeedEvent, replaced: Set<number> | undefined, now: number): Generator<number> {
  const first = dateOfStamp(event, requireStart(event));
  const length = Math.min(daysOf(event, first), MAX_DATES + 1);
  for (const start of replacedDates(event).length > 0 ? [first] : startsOf(event, first, replaced, now)) {
    spend(length);
    for (let day = 0; day < length; day++) yield start + day;
  }
}

/** An event with times covers each date whose noon it covers. An end that is a date is exclusive. */
function daysOf(event: FeedEvent, first: number): number {
  if (!lastsAllDay(event)) return 1;
  const length = lengthOf(event);
  const start = wallOf(event, requireStart(event));
  return Math.max(isWholeDays(length) ? Math.round(length / DAY) : Math.round((start + length) / DAY) - first, 1);
}

function startsOf(event: FeedEvent, first: number, replaced: Set<number> | undefined, now: number): number[] {
  const listed = (name: "rdate" | "exdate"): number[] => event.stamps(name).map((stamp) => dateOfStamp(event, stamp));
  const excluded = new Set(listed("exdate"));
  const dates = event.rules.length > 0 ? event.rules.flatMap((rule) => repeatsOf(rule, first, now)) : [first];
  return [...dates, ...listed("rdate")].filter((date) => !excluded.has(date) && !replaced?.has(date));
}

function repeatsOf(rule: string, first: number, now: number): number[] {
  const rrule = `DTSTART:${formatDate(first)}\nRRULE:${rule}`;
  const calendar = resolveCalendar({ rrule, timezone: "UTC" }, { now, allowPast: true });
  const today = roundDown(now, DAY);
  return occurrencesBetween(calendar, today - 367 * DAY, today + YEARS_AHEAD * 366 * DAY, MAX_DATES + 1).map(dateOf);
}

/** The first date of an occurrence that starts at this stamp. */
function dateOfStamp(event: FeedEvent, stamp: string): number {
  spend(60);
  if (!lastsAllDay(event)) return dateOf(wallOf(event, stamp));
  if (stamp.endsWith("Z") && isWholeDays(lengthOf(event))) {
    // A day that begins at midnight in UTC means that date, whichever zone the feed names.
    const hasNoZone = (event.zone ?? "UTC") === "UTC" || timeOf(stamp) % DAY === 0;
    if (hasNoZone) return dateOf(timeOf(stamp) + EASTERNMOST_OFFSET);
  }
  return Math.ceil((wallOf(event, stamp) - DAY / 2) / DAY);
}

/** A day on which the clocks change is an hour longer or shorter, and some feeds end a day at 23:59. */
function isWholeDays(length: number): boolean {
  return length >= DAY - HOUR && Math.abs(length - Math.round(length / DAY) * DAY) <= HOUR;
}

function lengthOf(event: FeedEvent): number {
  const [end] = event.stamps("dtend");
  return end === undefined ? event.duration() : wallOf(event, end) - wallOf(event, requireStart(event));
}

function wallOf({ zone }: FeedEvent, stamp: string): number {
  return zone && stamp.endsWith("Z") ? toWall(timeOf(stamp), zone) : timeOf(stamp);
}

/** The stamp as it is written, with no regard to its zone. */
function timeOf(stamp: string): number {
  const time = Date.parse(stamp.includes("T") ? `${stamp.replace("Z", "")}Z` : stamp);
  const exists = Number.isFinite(time) && new Date(time).toISOString().startsWith(stamp.slice(0, 10));
  return exists ? time : refuseFeed(`it has ${JSON.stringify(stamp.slice(0, 30))}, which is no date.`);
}

function requireStart(event: FeedEvent): string {
  return event.stamps("dtstart")[0] ?? refuseFeed("it has no DTSTART.");
}
