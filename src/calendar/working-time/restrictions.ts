// Reads calendar_id, on_day_off and allowed_hours, and puts them on a calendar.
import { quote, TicklessError } from "../../contract/errors.js";
import { ON_DAY_OFF } from "../../contract/vocabulary.js";
import { readMoment } from "../input/moment.js";
import type { Calendar, Hours, Restrictions, Timing, WorkingDays } from "../types.js";
import { DAY, HOUR, SECOND } from "../units.js";
import { requireZone } from "../zones/name.js";
import { withOneOffMoved } from "./replan.js";

export function readRestrictions({ calendar_id, on_day_off, allowed_hours }: Timing): Restrictions {
  const hours = allowed_hours === undefined ? {} : { hours: readHours(allowed_hours) };
  const onDayOff = ON_DAY_OFF.find((word) => word === (on_day_off ?? "skip").trim().toLowerCase());
  if (!onDayOff) throw new TicklessError("invalid_input", `must be one of ${ON_DAY_OFF.join(", ")}.`, "on_day_off");
  if (calendar_id !== undefined) return { ...hours, calendarId: calendar_id.trim(), onDayOff };
  if (onDayOff === "skip") return hours;
  const reason = "needs calendar_id, which says what the days off are. Make one with PUT /calendars/{id}.";
  throw new TicklessError("invalid_input", reason, "on_day_off");
}

function readHours(text: string): Hours {
  const refuse = (reason: string): never => {
    throw new TicklessError("invalid_time", `${quote(text)} ${reason}`, "allowed_hours");
  };
  const malformed = (): never => refuse("is not a range of hours. Write it like 08:00-20:00.");
  const ends = text.toLowerCase().split(/[-–—]| to /);
  if (ends.length !== 2) malformed();
  const [from = 0, to = 0] = ends.map((end) => {
    const time = end.trim().replace(/^\d\d?$/, "$&:00");
    if (/^24:00(:00)?$/.test(time)) return 0;
    const { form, value } = /^\d\d?(:\d\d|\s*[ap])/.test(time) ? readMoment(time, "allowed_hours") : malformed();
    return form === "timeOfDay" && value % SECOND === 0 ? value : malformed();
  });
  const [opens = "", closes = ""] = ends.map((end) => end.trim());
  const isOpenToBoth = (end: string): boolean => /^([1-9]|1[0-2])(:\d\d)?$/.test(end);
  const couldBeAfternoon =
    (isOpenToBoth(closes) && to < from && from <= 12 * HOUR) ||
    (isOpenToBoth(opens) && /p/.test(closes) && from + 12 * HOUR < to);
  if (couldBeAfternoon) refuse("is ambiguous without am and pm. Use the 24-hour clock, like 09:00-17:00.");
  if (from === to && from !== 0) refuse("ends when it begins. Give two times, or leave the field out for all day.");
  return { from, to: to || DAY };
}

/** Attaches the working days that the restrictions name. */
export function withNamedDays(restrictions: Restrictions, known: WorkingDays[] | undefined): Restrictions {
  const { calendarId } = restrictions;
  return calendarId === undefined ? restrictions : { ...restrictions, workingDays: findById(calendarId, known) };
}

export function restrict(calendar: Calendar, restrictions: Restrictions): Calendar {
  const { hours, calendarId } = restrictions;
  if (!hours && calendarId === undefined) return calendar;
  requireZone(calendar.timezone, hours ? "allowed_hours" : "calendar_id");
  const restricted = { ...calendar, ...restrictions };
  return restricted.kind === "once" ? withOneOffMoved(restricted) : restricted;
}

function findById(id: string, known: WorkingDays[] | undefined): WorkingDays {
  if (!known) return { id, revision: -1, weekdays: [0, 1, 2, 3, 4, 5, 6], holidays: [], extra: [] };
  const found = known.find((days) => days.id === id);
  if (found) return found;
  const reason = `there is no calendar ${quote(id)}. List them with GET /calendars, or make it with PUT /calendars/{id}.`;
  throw new TicklessError("unknown_calendar", reason, "calendar_id");
}
