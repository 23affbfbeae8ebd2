// Fixes the meaning of a recurrence on saving: its start, what the start implies, and the last run of COUNT.
import { exceptionFromRule } from "../exceptions/from-rule.js";
import { dueSecondOf, type Moment } from "../input/moment.js";
import { firstOfPattern } from "../pattern.js";
import { timeAt, timesPerDay } from "../times-of-day.js";
import type { Exception, Rrule, RruleCalendar } from "../types.js";
import { DAY, dateOf, LAST_INSTANT, MINUTE, roundDown, SECOND, secondAfter } from "../units.js";
import type { Days } from "../working-time/working-days.js";
import { fromWall, startOfDate, toWall } from "../zones/time.js";
import type { Change, Recurrence } from "./lines.js";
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
): RruleCalendar {
  const { parts, until, added, excluded, changes } = recurrence;
  const rule = completeRule(parts, kept.start ?? startOf(parts, start, timezone, now, days, kept.startDate));
  if (timesPerDay(rule) > MAX_TIMES_PER_DAY) refuseRrule(`fires over ${MAX_TIMES_PER_DAY} times a day. Use cron.`);
  firstOrRefuse(rule, rule.start);

  const calendar: RruleCalendar = { kind: "rrule", timezone, rule, startAt: null, endAt: null };
  if (parts.count !== undefined) calendar.until = fromWall(lastOfCount(rule, parts.count), timezone);
  if (until) {
    const isWholeDay = until.form === "date";
    const last = isWholeDay ? startOfDate(dateOf(until.value) + 1, timezone) - SECOND : instantIn(calendar, until);
    calendar.until = Math.min(last, LAST_INSTANT);
  }
  if (added.length > 0) calendar.added = added.map((moment) => instantIn(calendar, moment)).sort((a, b) => a - b);

  // An export keeps what names no run any more. That is left out, or the description would count it.
  const named = excluded.flatMap((moment) => runNamedBy(calendar, moment).map((run) => ({ moment, run })));
  const dates = named.filter(({ moment }) => isDate(moment)).map(({ moment }) => dateOf(moment.value));
  const times = named.filter(({ moment }) => !isDate(moment)).map(({ run }) => run);
  if (dates.length > 0) calendar.excludedDates = [...new Set(dates)];
  if (times.length > 0) calendar.excluded = [...new Set(times)];
  const exceptions = changedRuns(calendar, changes);
  return exceptions.length > 0 ? { ...calendar, exceptions } : calendar;
}

/** A date has the rule's first time of day. */
export function instantIn({ rule, timezone }: RruleCalendar, { form, value }: Moment): number {
  if (form === "instant") return roundDown(value, SECOND);
  return roundDown(fromWall(form === "date" ? value + timeAt(rule, 0) : value, timezone), SECOND);
}

export function withoutExclusions(calendar: RruleCalendar): RruleCalendar {
  return { ...calendar, excluded: undefined, excludedDates: undefined, startAt: null, endAt: null, floor: undefined };
}

/** The run at a time, or the first on a date. It is empty if there is none. */
function runNamedBy(calendar: RruleCalendar, moment: Moment): number[] {
  const { timezone } = calendar;
  const from = isDate(moment) ? startOfDate(dateOf(moment.value), timezone) : instantIn(calendar, moment);
  const to = isDate(moment) ? startOfDate(dateOf(moment.value) + 1, timezone) - SECOND : from;
  return [firstOfPattern(calendar, from, to)].filter(Number.isFinite);
}

function changedRuns(calendar: RruleCalendar, changes: Change[]): Exception[] {
  const targets = new Map(changes.flatMap(({ at, to }) => runNamedBy(calendar, at).map((run) => [run, to] as const)));
  return [...targets]
    .sort(([a], [b]) => a - b)
    .flatMap(([run, to]) => {
      const moved = to && instantIn(calendar, to);
      // Such a change was to something else, such as the event's title.
      return moved === run ? [] : exceptionFromRule(run, moved);
    });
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

export function completeRule({ count: _, until: __, ...parts }: RruleParts, start: number): Rrule {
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
