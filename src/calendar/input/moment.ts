import { quote, TicklessError } from "../../contract/errors.js";
import {
  DAY,
  dateOf,
  daysInMonth,
  HOUR,
  LAST_INSTANT,
  MINUTE,
  roundDown,
  roundUp,
  SECOND,
  secondAfter,
  WEEKDAYS,
  weekdayOf,
} from "../units.js";
import { afterWorkingDays } from "../working-time/counted.js";
import type { Days } from "../working-time/working-days.js";
import { requireZone } from "../zones/name.js";
import { fromWall, toWall } from "../zones/time.js";
import { resolveZone } from "../zones/windows.js";
import { readDelay, readWorkingDayCount } from "./delay.js";
import { toPlainTime } from "./printed-time.js";

/** A point in time as it was written, before a zone or the present gives it an instant. */
export interface Moment {
  form: "delay" | "instant" | "wall" | "date" | "timeOfDay";
  /** Milliseconds: from now, from the epoch, from the epoch on the wall clock (`wall`, `date`), or from midnight. */
  value: number;
  /** The length of a delay that is counted in working days. Its `value` is 0. */
  workingDays?: number;
}

const MAX_LENGTH = 100;
const EXAMPLES = "2027-03-01 08:00 (with a timezone), 2027-03-01T08:00:00Z or a delay like 30m";
const DATE = /^\+?(\d{4,})([-/.])(\d\d?)\2(\d\d?)(?:(?:,? at |,? | ?t ?)(.+))?$/;
const TIME =
  /^(\d\d?)(?::(\d\d)(?::(\d\d)([.,]\d+)?)?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([+-]) ?(\d\d?):?(\d\d)?)?$/;

type Refuse = (reason: string) => never;

export function readMoment(text: string, field: string, earliestYear = 1970): Moment {
  const refuse: Refuse = (reason) => {
    throw new TicklessError("invalid_time", `${quote(text)} ${reason}`, field);
  };
  if (text.trim().length > MAX_LENGTH) refuse(`is too long for a time. Write it like ${EXAMPLES}.`);
  const words = text.trim().toLowerCase().replace(/\s+/g, " ");
  const workingDays = readWorkingDayCount(text, field);
  if (workingDays !== undefined) return { form: "delay", value: 0, workingDays };
  const delay = words === "now" ? 0 : readDelay(text, field);
  if (delay !== undefined) return { form: "delay", value: delay };
  if (/^\d{10}(\.\d+)?$/.test(words)) return { form: "instant", value: Math.round(Number(words) * SECOND) };
  if (/^\d{13}$/.test(words)) return { form: "instant", value: Number(words) };
  if (/^\d+$/.test(words)) {
    refuse(`is a bare number, with no unit, and an epoch has 10 or 13 digits. Write it like ${EXAMPLES}.`);
  }
  if (/^\d\d?([-/.])\d\d?\1\d/.test(words)) {
    refuse("is ambiguous: day and month come in either order. Put the four-digit year first, like 2031-04-03.");
  }

  const { plain, weekday, zone } = toPlainTime(words);
  const date = DATE.exec(plain);
  if (!date) {
    const { time, offset } = readTime(words, refuse);
    if (offset !== undefined) refuse("has an offset but no date. Add the date, or give the zone in timezone.");
    return { form: "timeOfDay", value: time };
  }
  const day = readDate(Number(date[1]), Number(date[3]), Number(date[4]), earliestYear, refuse);
  const actual = weekdayOf(dateOf(day));
  if (weekday !== undefined && weekday !== actual) {
    refuse(`is a ${WEEKDAYS[actual]}, not a ${WEEKDAYS[weekday]}. Check the date.`);
  }
  if (date[5] === undefined && zone === undefined) return { form: "date", value: day };
  const { time, offset } = readTime(date[5] ?? "0:00", refuse);
  if (zone !== undefined) return inNamedZone(day + time, offset, resolveZone(zone, field), refuse);
  return offset === undefined ? { form: "wall", value: day + time } : { form: "instant", value: day + time - offset };
}

/** An offset beside the name tells the two passes of a repeated time apart. Z only says that the time is in UTC. */
function inNamedZone(wall: number, offset: number | undefined, zone: string, refuse: Refuse): Moment {
  const value = offset === undefined ? fromWall(wall, zone) : wall - offset;
  if (offset && toWall(value, zone) !== wall) refuse(`has an offset that ${zone} does not have then. Give only one.`);
  return { form: "instant", value };
}

function readDate(year: number, month: number, day: number, earliestYear: number, refuse: Refuse): number {
  if (year < earliestYear || year > 9999) refuse(`is out of range. Use a year from ${earliestYear} to 9999.`);
  if (month < 1 || month > 12) refuse(`has no month ${month}. Write year, month, day, like 2027-03-21.`);
  const length = daysInMonth(year, month);
  if (day < 1 || day > length) refuse(`does not exist: that month has ${length} days. Use a day from 1 to ${length}.`);
  return Date.UTC(year, month - 1, day);
}

function readTime(text: string, refuse: Refuse): { time: number; offset?: number } {
  const [, hours, minutes, seconds = "0", fraction = "0", half, utc, sign, offsetHours = "0", offsetMinutes = "0"] =
    TIME.exec(text) ?? [];
  if (minutes === undefined && half === undefined) {
    if (/:\d\d ?([ap]m )?[a-z]{2}[a-z/_]*$/.test(text) && /^\d/.test(text)) {
      refuse("ends in a zone's name or other text. Give the zone in timezone, or use an offset like -05:00.");
    }
    refuse(`is not a time. Write it like ${EXAMPLES}.`);
  }
  let hour = Number(hours);
  if (hour > 23 || Number(minutes) > 59 || Number(seconds) > 59 || (half && (hour < 1 || hour > 12))) {
    refuse("is not a time of day. Use 00:00:00 to 23:59:59, or 1 to 12 with am or pm.");
  }
  if (half) hour = (hour % 12) + (half === "p" ? 12 : 0);
  const milliseconds = Number(`${fraction.replace(",", ".")}e3`);
  const time = hour * HOUR + Number(minutes ?? 0) * MINUTE + Number(seconds) * SECOND + milliseconds;
  if (!utc && !sign) return { time };
  const offset = Number(offsetHours) * HOUR + Number(offsetMinutes) * MINUTE;
  if (offset > 14 * HOUR || Number(offsetMinutes) > 59) refuse("has an impossible offset. Use -14:00 to +14:00.");
  return { time, offset: sign === "-" ? -offset : offset };
}

/** A bare date means its start, and a bare time of day its next coming. Working days are refused without `days`. */
export function instantOf(moment: Moment, field: string, now: number, timezone: string | null, days?: Days): number {
  const instant = locate(moment, field, now, timezone, days);
  if (Math.floor(instant / SECOND) * SECOND <= LAST_INSTANT) return instant;
  throw new TicklessError("invalid_time", "falls after the year 9999 in UTC. Use an earlier time.", field);
}

function locate(moment: Moment, field: string, now: number, timezone: string | null, days?: Days): number {
  const { form, value, workingDays } = moment;
  if (workingDays !== undefined) {
    if (days) return afterWorkingDays(days, workingDays, now, requireZone(timezone, `a ${field} in working days`));
    const reason = "cannot be in working days here, as no calendar applies. Give a date, or a delay like 3d.";
    throw new TicklessError("invalid_time", reason, field);
  }
  if (form === "delay") return now + value;
  if (form === "instant") return value;
  const zone = requireZone(timezone, `a ${field} that has no offset (such as Z or +02:00)`);
  if (form !== "timeOfDay") return fromWall(value, zone);
  // Yesterday's can still be ahead, when a gap has pushed it past midnight.
  let wall = roundDown(toWall(now, zone), DAY) - DAY + value;
  while (fromWall(wall, zone) <= now) wall += DAY;
  return fromWall(wall, zone);
}

/** The whole second at which a moment is due: never before it, and for a delay never before the next second. */
export function dueSecondOf(moment: Moment, field: string, now: number, timezone: string | null, days?: Days): number {
  const second = Math.min(roundUp(instantOf(moment, field, now, timezone, days), SECOND), LAST_INSTANT);
  return moment.form === "delay" ? Math.max(second, secondAfter(now)) : second;
}

/** Reads a point in time for a query. It may be past, and it keeps its milliseconds. */
export function parseInstant(text: string, field: string, options: { now: number; timezone?: string | null }): number {
  const moment = readMoment(text, field);
  const zone = options.timezone ? resolveZone(options.timezone, "timezone") : null;
  if (!zone && moment.form !== "instant" && moment.form !== "delay") {
    const reason = `${quote(text)} has no offset. Give a date, a time and an offset, like 2027-03-01T08:00:00Z.`;
    throw new TicklessError("invalid_time", reason, field);
  }
  return Math.floor(instantOf(moment, field, options.now, zone));
}
