import { type Calendar, countingDaysOf, dueSecondOf, readMoment, refuseCapitalM, showTime } from "../calendar/index.js";
import { TicklessError } from "../contract/errors.js";
import type { Call } from "./caller.js";

/** The end of a pause or of a snooze, or the time of a moved run: a whole second ahead. A time with no offset is in the schedule's zone. */
export function readUntil(
  { settings }: Call,
  until: string | number,
  calendar: Calendar,
  now: number,
  field = "until",
): number {
  const zone = calendar.timezone ?? settings.defaultTimezone ?? null;
  refuseCapitalM(String(until), field);
  const moment = readMoment(String(until), field);
  if (zone === null && moment.form !== "delay" && moment.form !== "instant") {
    const reason =
      "has no offset, and the schedule has no timezone. Give a delay, or a time like 2031-03-01T08:00:00Z.";
    throw new TicklessError("invalid_time", reason, field);
  }
  const end = dueSecondOf(
    moment,
    field,
    now,
    zone,
    moment.workingDays === undefined ? undefined : countingDaysOf(calendar),
  );
  if (end > now) return end;
  const reason = `${showTime(end, zone)} is in the past. It is now ${showTime(now, zone)}. Give a later time, or a delay like 30m.`;
  throw new TicklessError("time_in_past", reason, field);
}
