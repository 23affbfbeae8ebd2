// Timings whose parts are each valid, and contradict one another. A stored one must keep its meaning, so the readers take
// them, and each place that takes a timing from a caller refuses a new one here.
import { TicklessError } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { firstOfPattern } from "../pattern.js";
import { completeRule, instantIn, withoutExclusions } from "../rrule/build.js";
import { type Recurrence, readRecurrence } from "../rrule/lines.js";
import { refuseRrule } from "../rrule/parts.js";
import { firstRruleMatch } from "../rrule/wall.js";
import { withinScheduleBudget } from "../steps.js";
import { formatTimeOfDay } from "../times-of-day.js";
import type { Calendar, EveryCalendar, RruleCalendar, Timing } from "../types.js";
import { DAY, dateOf, roundUp, SECOND } from "../units.js";
import { zoneOf } from "../working-time/restricted.js";
import { formatInZone, toWall } from "../zones/time.js";

const FIELDS = ["rrule", "every", "allowed_hours", "start_at"] as const;

/** Refuses a timing that contradicts itself, unless `stored` has the same fields already. */
export function refuseClashes(timing: Timing, calendar: Calendar, now: number, stored?: Timing): void {
  if (stored?.timezone === zoneOf(calendar) && FIELDS.every((field) => stored[field] === timing[field])) return;
  withinScheduleBudget(() => {
    if (calendar.kind === "every") refuseMissedHours(calendar, now);
    if (calendar.kind !== "rrule") return;
    const recurrence = readRecurrence(timing.rrule ?? "");
    if (stored?.timezone === calendar.timezone && stored.rrule === timing.rrule) return;
    refuseRuleInUtc(recurrence, calendar);
    refuseNearMisses(recurrence, calendar, now);
  });
}

/** RFC 5545 reads the BY parts in the zone of DTSTART, and Tickless reads them in `timezone`. */
function refuseRuleInUtc({ parts, start }: Recurrence, { timezone }: RruleCalendar): void {
  if (start?.form !== "instant") return;
  const wall = toWall(start.value, timezone);
  const namesDays = parts.weekdays ?? parts.monthDays ?? parts.yearDays ?? parts.weekNumbers;
  const differs = (namesDays && dateOf(wall) !== dateOf(start.value)) || (parts.hours && wall !== start.value);
  // If the start is no run of the rule in UTC, the rule was not written for UTC.
  if (!differs || firstRruleMatch(completeRule(parts, start.value), start.value, start.value) !== start.value) return;
  refuseRrule(
    `DTSTART is ${formatInZone(start.value, "UTC")} in UTC and ${formatInZone(start.value, timezone)} in ${timezone}, ` +
      `so its BY parts could be meant in either. Leave out timezone to keep to UTC, or write DTSTART;TZID=${timezone} with the local time.`,
  );
}

/** A time that names no run and lies hours from one was most likely written in the wrong zone, and that run would fire. */
function refuseNearMisses({ excluded, changes }: Recurrence, calendar: RruleCalendar, now: number): void {
  const pattern = withoutExclusions(calendar);
  const named = [
    ...excluded.map((moment) => ({ line: "EXDATE", moment })),
    ...changes.map(({ at }) => ({ line: "RECURRENCE-ID", moment: at })),
  ];
  for (const { line, moment } of named.filter(({ moment }) => moment.form !== "date")) {
    const time = instantIn(calendar, moment);
    if (time < now - DAY || firstOfPattern(pattern, time, time) === time) continue;
    const runWithin = (reach: number): number =>
      firstOfPattern(calendar, roundUp(Math.max(time - reach, now), SECOND), time + reach);
    const near = [DAY / 2, DAY - SECOND].map(runWithin).find(Number.isFinite);
    if (near === undefined) continue;
    const show = (instant: number): string => formatInZone(instant, calendar.timezone);
    refuseRrule(
      `${line} ${show(time)} in ${calendar.timezone} matches no run, and the one at ${show(near)} would fire. ` +
        "Give that run's time, or only its date.",
    );
  }
}

function refuseMissedHours(calendar: EveryCalendar, now: number): void {
  const next = firstOfPattern(calendar, roundUp(now, SECOND));
  const times = timesOutsideHours(calendar, next, next);
  if (times === undefined) return;
  const reason =
    `holds none of the times at which this interval falls (${times}), so nothing would fire until the clocks change. ` +
    "Move start_at into the hours, or use cron.";
  throw new TicklessError("invalid_time", reason, "allowed_hours");
}

/** For an interval that fires now, and would fall silent in another season. */
export function hoursMissedLater(calendar: Calendar, now: number): Warning[] {
  if (calendar.kind !== "every" || !calendar.hours) return [];
  const next = firstOfPattern(calendar, roundUp(now, SECOND));
  const seasons = [0, 90, 180, 270].map((days) => next + days * DAY).filter((time) => time <= (calendar.endAt ?? time));
  const times = seasons.map((season) => timesOutsideHours(calendar, next, season)).find(Boolean);
  if (times === undefined) return [];
  const detail = `For part of the year this interval falls at ${times}, outside allowed_hours, and nothing fires. Use cron to keep to the local time.`;
  return [{ code: "hours_missed", detail }];
}

/** The times of day of an interval under the offset that the zone has at `season`, if all of them are dropped. */
function timesOutsideHours(calendar: EveryCalendar, beat: number, season: number): string | undefined {
  const { hours, intervalMs } = calendar;
  if (!hours || intervalMs >= DAY || beat === Infinity) return undefined;
  // Over the days, the beats fall on every multiple of this step and on no other time.
  const step = greatestCommonDivisor(intervalMs, DAY);
  const first = (beat + toWall(season, zoneOf(calendar)) - season) % step;
  const firstAfterOpening = first + roundUp(hours.from - first, step);
  if (firstAfterOpening < (hours.to > hours.from ? hours.to : hours.to + DAY)) return undefined;
  const shown = Array.from({ length: Math.min(DAY / step, 4) }, (_, index) => formatTimeOfDay(first + index * step));
  return shown.join(", ") + (DAY / step > shown.length ? ", …" : "");
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
