// Fixes the meaning of a recurrence on saving: its start, what the start implies, and the last run of COUNT.
import { exceptionFromRule } from "../exceptions/from-rule.js";
import { dueSecondOf, type Moment } from "../input/moment.js";
import { firstOfPattern } from "../pattern.js";
import { timeAt, timesPerDay } from "../times-of-day.js";
import type { Exception, Restrictions, Rrule, RruleCalendar } from "../types.js";
import { DAY, dateOf, LAST_INSTANT, MINUTE, roundDown, SECOND, secondAfter } from "../units.js";
import { type Days, MONDAY_TO_FRIDAY } from "../working-time/working-days.js";
import { fromWall, startOfDate, toWall } from "../zones/time.js";
import type { Change, Recurrence } from "./lines.js";
import { type RruleParts, refuseRrule } from "./parts.js";
import { countsDays, firstRruleMatch, periodAround, rruleMatches } from "./wall.js";

const MAX_TIMES_PER_DAY = 1440;
const MAX_COUNT_YEARS = 200;

/** What an edit carries over of a start that was worked out from the present: its wall time, or only its date. */
export interface KeptStart {
  start?: number;
  startDate?: number;
}

/** What a rule is read under. */
export interface Setting {
  timezone: string;
  now: number;
  restrictions: Restrictions;
}

export function buildRrule(
  recurrence: Recurrence,
  start: Moment | null,
  setting: Setting,
  kept: KeptStart,
): RruleCalendar {
  const { parts, until, added, excluded, changes } = recurrence;
  const { timezone, restrictions } = setting;
  const worked = workedDaysOf(parts, restrictions);
  const rule = completeRule(parts, kept.start ?? startOf(parts, start, setting, kept.startDate), worked);
  if (timesPerDay(rule) > MAX_TIMES_PER_DAY) refuseRrule(`fires over ${MAX_TIMES_PER_DAY} times a day. Use cron.`);
  firstOrRefuse(rule, rule.start, worked);

  const calendar: RruleCalendar = { kind: "rrule", timezone, rule, startAt: null, endAt: null, ...restrictions };
  if (parts.count !== undefined) calendar.until = fromWall(endOfCount(rule, parts.count, worked), timezone);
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

function workedDaysOf(
  parts: RruleParts,
  { followsWorkingDays, onDayOff, workingDays }: Restrictions,
): Days | undefined {
  return followsWorkingDays && onDayOff === "skip" && countsDays(parts) ? workingDays : undefined;
}

/** With no date to go on, the rule starts at its next match, so that "every other Friday" begins this Friday. */
function startOf(parts: RruleParts, start: Moment | null, setting: Setting, keptDate?: number): number {
  const { timezone, now, restrictions } = setting;
  if (start?.form === "wall" || start?.form === "date") return roundDown(start.value, SECOND);
  if (start && start.form !== "timeOfDay") {
    return toWall(
      dueSecondOf(start, "start_at", now, timezone, restrictions.workingDays ?? MONDAY_TO_FRIDAY),
      timezone,
    );
  }
  const worked = workedDaysOf(parts, restrictions);
  const present = toWall(now, timezone);
  const time = start?.value ?? (parts.hours ? 0 : roundDown(present % DAY, MINUTE));
  const today = keptDate ?? dateOf(present);
  const everyPeriod = {
    ...completeRule(parts, today * DAY + roundDown(time, SECOND), worked),
    start: today * DAY,
    interval: 1,
  };
  const first = firstOrRefuse(everyPeriod, keptDate === undefined ? secondAfter(present) : today * DAY, worked);
  if (!worked) return first;
  // A new holiday may bring the first run forward, and it would be lost if it then came before the start.
  const [periodStart] = periodAround(parts, dateOf(first));
  return Math.max(periodStart, Math.min(dateOf(first), today + 1)) * DAY + (first % DAY);
}

/** If BYSETPOS counts the days in `worked`, a rule that names no days has all of them, and not only that of its start. */
export function completeRule({ count: _, until: __, ...parts }: RruleParts, start: number, worked?: Days): Rrule {
  const date = new Date(start);
  const rule: Rrule = {
    hours: [date.getUTCHours()],
    minutes: [date.getUTCMinutes()],
    seconds: [date.getUTCSeconds()],
    ...parts,
    start,
  };
  if (rule.weekNumbers || rule.yearDays || rule.monthDays || rule.weekdays || rule.freq === "DAILY" || worked)
    return rule;
  if (rule.freq === "WEEKLY") return { ...rule, weekdays: [{ weekday: date.getUTCDay(), nth: 0 }] };
  const monthly = { ...rule, monthDays: [date.getUTCDate()] };
  return rule.freq === "MONTHLY" ? monthly : { months: [date.getUTCMonth() + 1], ...monthly };
}

function firstOrRefuse(rule: Rrule, from: number, worked: Days | undefined): number {
  const first = firstRruleMatch(rule, from, undefined, worked);
  if (first !== Infinity) return first;
  if (worked) refuseRrule("never fires: its calendar leaves too few working days for BYSETPOS. The last one is -1.");
  return refuseRrule("never fires: no day matches all of its parts. For a month's last day, use BYMONTHDAY=-1.");
}

/** The wall time of the last run. If a new holiday could put that run off, it is the end of the run's period. */
function endOfCount(rule: Rrule, count: number, worked: Days | undefined): number {
  const limit = Math.min(rule.start + MAX_COUNT_YEARS * 366 * DAY, LAST_INSTANT);
  let left = count;
  for (const wall of rruleMatches(rule, rule.start, undefined, worked)) {
    if (wall > limit) break;
    if (--left > 0) continue;
    if (!worked) return wall;
    const periodEnd = periodAround(rule, dateOf(wall))[1] * DAY - SECOND;
    return firstRruleMatch(rule, wall + SECOND, periodEnd, worked) > periodEnd ? periodEnd : wall;
  }
  return refuseRrule(`COUNT=${count} takes over ${MAX_COUNT_YEARS} years. For a rule with no end, leave it out.`);
}
