// Turns the text of an .ics feed into plain events. ical.js only parses, because its own expansion of rules hangs on some
// and misplaces others.
import ICAL from "ical.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { SECOND } from "../units.js";
import { zoneOfTzid } from "../zones/tzid.js";

type Component = InstanceType<typeof ICAL.Component>;

export interface FeedEvent {
  uid: string;
  summary: string;
  description: string;
  categories: string[];
  isCancelled: boolean;
  /** Apple's mark of a day off, or of a day that is worked in exchange. */
  specialDay: string;
  /** The zone in which the event's times in UTC are to be seen, if the feed names one. */
  zone: string | undefined;
  /** The RRULE lines' values. */
  rules: string[];
  /** The values of a property that holds dates, as ISO 8601 text. */
  stamps(name: "dtstart" | "dtend" | "rdate" | "exdate" | "recurrence-id"): string[];
  /** DURATION in milliseconds, or 0. */
  duration(): number;
}

export function parseFeed(text: string): FeedEvent[] {
  return parseCalendars(text).flatMap((calendar) => {
    const zone = zoneOfTzid(textOf(calendar, "x-wr-timezone"));
    return calendar.getAllSubcomponents("vevent").map((event) => toEvent(event, zone));
  });
}

function parseCalendars(text: string): Component[] {
  const start = text.search(/BEGIN:VCALENDAR/i);
  if (text.trim() === "") refuseFeed("is empty. Download the feed again, or leave the field out.");
  if (/^\s*(https?|webcal):/i.test(text)) refuseFeed("is an address. Download the feed, and send its text.");
  if (start < 0) refuseFeed("has no BEGIN:VCALENDAR. Send the text of an .ics file.");
  const repaired = text
    .slice(start)
    .replace(/\r\n?/g, "\n")
    // Feeds in wide use have these two faults, on which ical.js throws.
    .replace(/^(BEGIN|END)(:\w+)[ \t]+$/gim, "$1$2")
    .replace(
      /^(DTSTART|DTEND|EXDATE|RDATE|RECURRENCE-ID)(?:;[^:\n]*)?:(\d{8}(?:,\d{8})*)[ \t]*$/gim,
      "$1;VALUE=DATE:$2",
    )
    // Under this name a rule stays text. Otherwise one bad rule would fail the whole file, without naming its event.
    .replace(/^RRULE(?=[;:])/gim, "X-RRULE");
  try {
    const parsed = ICAL.parse(repaired);
    const calendars: unknown[][] = Array.isArray(parsed[0]) ? parsed : [parsed];
    return calendars.map((calendar) => new ICAL.Component(calendar));
  } catch (error) {
    return refuseFeed(`is not a whole .ics file: ${quote((error as Error).message)}. Download it again.`);
  }
}

function toEvent(event: Component, feedZone: string | undefined): FeedEvent {
  const tzid = event.getFirstProperty("dtstart")?.getFirstParameter("tzid");
  return {
    uid: textOf(event, "uid"),
    summary: textOf(event, "summary"),
    description: textOf(event, "description"),
    categories: valuesOf(event, "categories"),
    isCancelled: textOf(event, "status").toUpperCase() === "CANCELLED",
    specialDay: textOf(event, "x-apple-special-day"),
    zone: (tzid && zoneOfTzid(tzid)) || feedZone,
    rules: valuesOf(event, "x-rrule"),
    stamps: (name) => valuesOf(event, name),
    duration() {
      const duration = textOf(event, "duration");
      return duration ? ICAL.Duration.fromString(duration).toSeconds() * SECOND : 0;
    },
  };
}

/** Takes values as they are written, because ical.js would turn 29 February 2031 into 1 March. A period gives its start. */
function valuesOf(component: Component, name: string): string[] {
  const values: unknown[] = component.getAllProperties(name).flatMap((property) => property.toJSON().slice(3));
  return values.map((value) => String([value].flat()[0]).trim()).filter(Boolean);
}

function textOf(component: Component, name: string): string {
  return valuesOf(component, name)[0] ?? "";
}

export function refuseFeed(reason: string, field = "ics"): never {
  throw new TicklessError("invalid_input", reason, field);
}
