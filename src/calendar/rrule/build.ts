// Fixes the meaning of a recurrence on saving: its start, what the start implies, and the last run of COUNT.
import { dueSecondOf, type Moment } from "../input/moment.js";
import { timesPerDay } from "../times-of-day.js";
import type { Bounds, Rrule, RruleCalendar } from "../types.js";
import { DAY, dateOf, LAST_INSTANT, MINUTE, roundDown, SECOND, secondAfter } from "../units.js";
import type { Days } from "../working-time/working-days.js";
import { fromWall, startOfDate, toWall } from "../zones/time.js";
import type { Recurrence } from "./lines.js";
import { type RruleParts, refuseRrule } from "./parts.js";
import { firstRruleMatch, rruleMatches } from "./wall.js";

const MAX_TIMES_PER_DAY = 1440;
const MAX_COUNT_YEARS = 200;

/** What an edit carries over of a start that was worked out from the present: its wall time, or only its date. */
export interface KeptStart {
  start?: number;
  startDate?: number;
}

export function buildRrule(
  recurrence: Recurrence,
  start: Moment | null,
  timezone: string,
  now: number,
  days: Days,
  kept: KeptStart,
): Omit<RruleCalendar, keyof Bounds> {
  const { parts, added, excluded } = recurrence;
  const rule = completeRule(parts, kept.start ?? startOf(parts, start, timezone, now, days, kept.startDate));
  if (timesPerDay(rule) > MAX_TIMES_PER_DAY) refuseRrule(`fires over ${MAX_TIMES_PER_DAY} times a day. Use cron.`);
  const first = firstOrRefuse(rule, rule.start);
  const instantOf = ({ form, value }: Moment): number =>
    roundDown(form === "instant" ? value : fromWall(value + (form === "date" ? first % DAY : 0), timezone), SECOND);

  const calendar: Omit<RruleCalendar, keyof Bounds> = { kind: "rrule", timezone, rule };
  if (parts.count !== undefined) calendar.until = fromWall(lastOfCount(rule, parts.count), timezone);
  if (recurrence.until) {
    const { form, value } = recurrence.until;
    const until = form === "date" ? startOfDate(dateOf(value) + 1, timezone) - SECOND : instantOf(recurrence.until);
    calendar.until = Math.min(until, LAST_INSTANT);
  }
  if (added.length > 0) calendar.added = added.map(instantOf).sort((a, b) => a - b);
  const [dates, times] = [excluded.filter(isDate), excluded.filter((moment) => !isDate(moment))];
  if (dates.length > 0) calendar.excludedDates = dates.map(({ value }) => dateOf(value));
  if (times.length > 0) calendar.excluded = times.map(instantOf);
  return calendar;
}

function isDate({ form }: Moment): boolean {
  return form === "date";
}

/** With no date to go on, the rule starts at its next match, so that "every other Friday" begins this Friday. */
function startOf(
  parts: RruleParts,
  start: Moment | null,
  zone: string,
  now: number,
  days: Days,
  keptDate?: number,
): number {
  if (start?.form === "wall" || start?.form === "date") return roundDown(start.value, SECOND);
  if (start && start.form !== "timeOfDay") return toWall(dueSecondOf(start, "start_at", now, zone, days), zone);
  const present = toWall(now, zone);
  const time = start?.value ?? (parts.hours ? 0 : roundDown(present % DAY, MINUTE));
  const midnight = (keptDate ?? dateOf(present)) * DAY;
  const everyPeriod = { ...completeRule(parts, midnight + roundDown(time, SECOND)), start: midnight, interval: 1 };
  return firstOrRefuse(everyPeriod, keptDate === undefined ? secondAfter(present) : midnight);
}

function completeRule({ count: _, until: __, ...parts }: RruleParts, start: number): Rrule {
  const date = new Date(start);
  const rule: Rrule = {
    hours: [date.getUTCHours()],
    minutes: [date.getUTCMinutes()],
    seconds: [date.getUTCSeconds()],
    ...parts,
    start,
  };
  if (rule.weekNumbers || rule.yearDays || rule.monthDays || rule.weekdays || rule.freq === "DAILY") return rule;
  if (rule.freq === "WEEKLY") return { ...rule, weekdays: [{ weekday: date.getUTCDay(), nth: 0 }] };
  const monthly = { ...rule, monthDays: [date.getUTCDate()] };
  return rule.freq === "MONTHLY" ? monthly : { months: [date.getUTCMonth() + 1], ...monthly };
}

function firstOrRefuse(rule: Rrule, from: number): number {
  const first = firstRruleMatch(rule, from);
  if (first !== Infinity) return first;
  return refuseRrule("never fires: no day matches all of its parts. For a month's last day, use BYMONTHDAY=-1.");
}

function lastOfCount(rule: Rrule, count: number): number {
  const limit = Math.min(rule.start + MAX_COUNT_YEARS * 366 * DAY, LAST_INSTANT);
  let left = count;
  for (const wall of rruleMatches(rule, rule.start)) {
    if (wall > limit) break;
    if (--left === 0) return wall;
  }
  return refuseRrule(`COUNT=${count} takes over ${MAX_COUNT_YEARS} years. For a rule with no end, leave it out.`);
}
