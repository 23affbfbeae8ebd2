// Reads the days off of an .ics feed. ical.js only parses: its own expansion of rules hangs on some, and misplaces others.
import ICAL from "ical.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { resolveCalendar } from "../input/resolve.js";
import { occurrencesBetween } from "../occurrences.js";
import { OverBudgetError, STEP_LIMITS, spend, withinSteps } from "../steps.js";
import { DAY, dateOf, formatDate, HOUR, roundDown } from "../units.js";
import { MAX_DATES } from "./day-lists.js";

/** An event that repeats is written out from a year ago until this far ahead. */
const YEARS_AHEAD = 20;
const MAX_REPEATING_EVENTS = 300;
const STEPS_PER_EVENT = 300;

type Event = InstanceType<typeof ICAL.Component>;
type Kind = "holiday" | "working day" | "observance" | "part of a day" | "cancelled";

export interface Feed {
  holidays: number[];
  extra: number[];
  warnings: Warning[];
}

export function readFeed(text: string, now: number): Feed {
  return withinSteps(STEP_LIMITS.request, () => readEvents(parseEvents(text), now));
}

function readEvents(events: Event[], now: number): Feed {
  if (events.filter((event) => event.hasProperty("rrule")).length > MAX_REPEATING_EVENTS) {
    refuse(`has over ${MAX_REPEATING_EVENTS} repeating events. Give a feed of holidays alone.`);
  }
  const marksDaysOff = events.some((event) => textOf(event, "x-apple-special-day") === "WORK-HOLIDAY");
  const replaced = replacedDatesByUid(events);
  const dates = { holiday: new Set<number>(), "working day": new Set<number>() };
  const leftOut: Record<string, string[]> = {};
  for (const event of events) {
    inEvent(event, () => {
      spend(STEPS_PER_EVENT);
      const kind = kindOf(event, marksDaysOff);
      if (kind === "cancelled") return;
      if (kind === "observance" || kind === "part of a day") {
        leftOut[kind] ??= [];
        leftOut[kind].push(textOf(event, "summary"));
        return;
      }
      const length = Math.min(Math.max(Math.round(lengthOf(event) / DAY), 1), MAX_DATES + 1);
      for (const first of firstDatesOf(event, replaced, now)) {
        spend(length);
        for (let day = 0; day < length; day++) dates[kind].add(first + day);
        if (dates[kind].size > MAX_DATES) refuse(`makes over ${MAX_DATES} dates. Leave out past years.`);
      }
    });
  }
  if (dates.holiday.size + dates["working day"].size === 0)
    refuse("holds no holiday: no event that lasts a whole day and is a day off.");
  const warnings = Object.entries(leftOut).map(([kind, names]) => ({
    code: "events_left_out",
    detail:
      `Left out, as ${kind === "observance" ? "observances" : "shorter than a day"}: ${names.length} of the feed's events, ` +
      `such as ${quote(names[0] ?? "")}. If one is a day off, add its date to holidays.`,
  }));
  return { holidays: [...dates.holiday], extra: [...dates["working day"]], warnings };
}

function parseEvents(text: string): Event[] {
  const start = text.search(/BEGIN:VCALENDAR/i);
  if (start < 0) {
    const isAddress = /^\s*(https?|webcal):/i.test(text);
    refuse(
      isAddress
        ? "is an address. Download the feed, and send its text."
        : "has no BEGIN:VCALENDAR. Send the text of an .ics file.",
    );
  }
  // Feeds in wide use have these faults, on which ical.js throws.
  const repaired = text
    .slice(start)
    .replace(/\r\n?/g, "\n")
    .replace(/^(BEGIN|END)(:\w+)[ \t]+$/gim, "$1$2")
    .replace(
      /^(DTSTART|DTEND|EXDATE|RDATE|RECURRENCE-ID)(?:;[^:\n]*)?:(\d{8}(?:,\d{8})*)[ \t]*$/gim,
      "$1;VALUE=DATE:$2",
    )
    .replace(/^RRULE:[ \t]*\n/gim, "");
  try {
    const parsed = ICAL.parse(repaired);
    const calendars: unknown[][] = Array.isArray(parsed[0]) ? parsed : [parsed];
    return calendars.flatMap((calendar) => new ICAL.Component(calendar).getAllSubcomponents("vevent"));
  } catch (error) {
    return refuse(`is not a whole .ics file: ${quote((error as Error).message)}. Download it again.`);
  }
}

function kindOf(event: Event, marksDaysOff: boolean): Kind {
  if (textOf(event, "status").toUpperCase() === "CANCELLED") return "cancelled";
  // Chinese feeds also list the weekend days that are worked in exchange for a holiday.
  const special = textOf(event, "x-apple-special-day");
  if (special === "ALTERNATE-WORKDAY" || /补班|補班|[(（]班[)）]/.test(textOf(event, "summary"))) return "working day";
  if (marksDaysOff && special !== "WORK-HOLIDAY") return "observance";
  // Google marks one only by its description, whose second line, in any language, says how to hide them.
  const [label = "", hint = ""] = textOf(event, "description").split("\n");
  if (label.trim() === "Observance" || (hint.includes("Google") && hint.includes(">"))) return "observance";
  const length = lengthOf(event);
  return length >= DAY - HOUR || (length <= 0 && timeOf(event, "dtstart") % DAY === 0) ? "holiday" : "part of a day";
}

/** An end is exclusive. */
function lengthOf(event: Event): number {
  if (event.hasProperty("dtend")) return timeOf(event, "dtend") - timeOf(event, "dtstart");
  const duration = textOf(event, "duration");
  return duration ? ICAL.Duration.fromString(duration).toSeconds() * 1000 : 0;
}

/** An event with a RECURRENCE-ID takes the place of one date of the event that has the same UID. */
function replacedDatesByUid(events: Event[]): Map<string, Set<number>> {
  const replaced = new Map<string, Set<number>>();
  for (const event of events.filter((event) => event.hasProperty("recurrence-id"))) {
    inEvent(event, () => {
      const dates = replaced.get(textOf(event, "uid")) ?? new Set();
      for (const date of datesIn(event, "recurrence-id")) dates.add(date);
      replaced.set(textOf(event, "uid"), dates);
    });
  }
  return replaced;
}

function firstDatesOf(event: Event, replacedByUid: Map<string, Set<number>>, now: number): number[] {
  const first = nearestDate(timeOf(event, "dtstart"));
  if (event.hasProperty("recurrence-id")) return [first];
  const replaced = replacedByUid.get(textOf(event, "uid"));
  const excluded = new Set(datesIn(event, "exdate"));
  const rrule = event.getFirstProperty("rrule")?.toICALString();
  const dates = rrule ? repeatsOf(rrule, first, now) : [first];
  return [...dates, ...datesIn(event, "rdate")].filter((date) => !excluded.has(date) && !replaced?.has(date));
}

function datesIn(event: Event, name: string): number[] {
  return timesOf(event, name).map(nearestDate);
}

function repeatsOf(rrule: string, first: number, now: number): number[] {
  // Outlook starts some rules in 1601, before any date that can be read.
  const start_at = formatDate(first).replace(/^1([0-8]\d\d|9[0-6]\d)/, "1972");
  const calendar = resolveCalendar({ rrule, start_at, timezone: "UTC" }, { now, allowPast: true });
  const today = roundDown(now, DAY);
  return occurrencesBetween(calendar, today - 367 * DAY, today + YEARS_AHEAD * 366 * DAY, MAX_DATES + 1).map(dateOf);
}

/** Some feeds give a whole day as its local midnight in UTC. */
function nearestDate(time: number): number {
  return Math.round(time / DAY);
}

/** Each value as it is written, with no regard to its zone. */
function timesOf(event: Event, name: string): number[] {
  const values: unknown[] = event.getAllProperties(name).flatMap((property) => property.toJSON().slice(3));
  spend(20 * values.length);
  return values.map((value) => {
    const written = String([value].flat()[0]);
    const time = Date.parse(written.includes("T") ? `${written.replace("Z", "")}Z` : written);
    const exists = Number.isFinite(time) && new Date(time).toISOString().startsWith(written.slice(0, 10));
    return exists ? time : refuse(`has a ${name.toUpperCase()} that is no date.`);
  });
}

function timeOf(event: Event, name: string): number {
  return timesOf(event, name)[0] ?? refuse(`has no ${name.toUpperCase()}.`);
}

function textOf(event: Event, name: string): string {
  return String(event.getFirstProperty(name)?.toJSON()[3] ?? "").trim();
}

function inEvent(event: Event, read: () => void): void {
  try {
    read();
  } catch (error) {
    if (error instanceof OverBudgetError) {
      refuse(
        `takes too much work to read, at the event ${quote(textOf(event, "summary"))}. Leave out events that repeat rarely, and past years.`,
      );
    }
    const cause = error instanceof TicklessError ? error.reason : quote((error as Error).message);
    refuse(`the event ${quote(textOf(event, "summary"))} cannot be read: ${cause}`);
  }
}

function refuse(reason: string): never {
  throw new TicklessError("invalid_input", reason, "ics");
}
