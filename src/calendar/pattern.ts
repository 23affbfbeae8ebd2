// The times that a calendar's pattern gives within its bounds, before working days and allowed hours have their say.
import { ruleOf } from "./cron/rule.js";
import { firstWallMatch } from "./cron/wall.js";
import { firstZonedMatch } from "./cron/zoned.js";
import { countsDays, firstRruleMatch } from "./rrule/wall.js";
import { spend } from "./steps.js";
import { followsRealTime, timesBefore, timesPerDay } from "./times-of-day.js";
import type { Calendar, CronCalendar, EveryCalendar, RruleCalendar, WorkingDays } from "./types.js";
import { DAY, LAST_INSTANT, roundUp, SECOND } from "./units.js";
import { localDate, offsetsNear, startOfDate, toWall } from "./zones/time.js";

/** The first time in [from, to], or Infinity. `from` is a whole second. */
export function firstOfPattern(calendar: Calendar, from: number, to: number = LAST_INSTANT): number {
  if (calendar.kind === "once") {
    const at = calendar.askedAt ?? calendar.at;
    return at >= from && at <= to ? at : Infinity;
  }
  spend(2);
  const end = Math.min(to, calendar.endAt ?? LAST_INSTANT);
  const first = firstUnbounded(calendar, Math.max(from, calendar.startAt ?? 0), end);
  return first <= end ? first : Infinity;
}

/** The working days that the pattern's W or BYSETPOS counts, if it has one and does. */
export function countedDaysOf(calendar: Calendar): WorkingDays | undefined {
  if (!calendar.followsWorkingDays || calendar.onDayOff !== "skip") return undefined;
  if (calendar.kind === "cron") return ruleOf(calendar).days?.nearest.length ? calendar.workingDays : undefined;
  return calendar.kind === "rrule" && countsDays(calendar.rule) ? calendar.workingDays : undefined;
}

function firstUnbounded(calendar: EveryCalendar | CronCalendar | RruleCalendar, from: number, to: number): number {
  switch (calendar.kind) {
    case "every":
      return calendar.firstAt + roundUp(Math.max(from - calendar.firstAt, 0), calendar.intervalMs);
    case "cron": {
      const rule = ruleOf(calendar);
      const start = Math.max(from, calendar.firstAt ?? 0);
      const days = countedDaysOf(calendar);
      return firstZonedMatch(
        calendar,
        followsRealTime(rule),
        (wall, last) => firstWallMatch(rule, wall, last, days),
        start,
        to,
      );
    }
    case "rrule":
      return firstOfRrule(calendar, from, to);
    default:
      throw unknownKind(calendar);
  }
}

function firstOfRrule(calendar: RruleCalendar, from: number, to: number): number {
  const { rule, timezone, until = Infinity, added, excluded, excludedDates } = calendar;
  const match = (wall: number, last: number): number => firstRruleMatch(rule, wall, last, countedDaysOf(calendar));
  for (let start = from; ; ) {
    spend(stepsForDates(calendar));
    const firstAdded = added?.find((instant) => instant >= start) ?? Infinity;
    const end = Math.min(to, until, firstAdded);
    const found = Math.min(firstZonedMatch(calendar, followsRealTime(rule), match, start, end), firstAdded);
    if (found > to) return Infinity;
    const date = localDate(found, timezone);
    if (excludedDates?.includes(date)) start = Math.max(startOfDate(date + 1, timezone), found + SECOND);
    else if (excluded?.includes(found)) start = found + SECOND;
    else return found;
  }
}

/** The number of times in [from, to]. Both are whole seconds. */
export function countOfPattern(calendar: Calendar, from: number, to: number): number {
  const first = firstOfPattern(calendar, from, to);
  if (first === Infinity) return 0;
  if (calendar.kind === "once") return 1;
  const end = Math.min(to, calendar.endAt ?? LAST_INSTANT);
  if (calendar.kind === "every") return Math.floor((end - first) / calendar.intervalMs) + 1;
  let count = 0;
  for (let time = first; time <= end; ) {
    const stretch = stretchFrom(calendar, time, end + SECOND);
    count += stretch.count;
    time = firstOfPattern(calendar, stretch.end, end);
  }
  return count;
}

/** From a time of the pattern on, as much of its day as has exactly the rule's times of day. `end` is exclusive. */
function stretchFrom(
  calendar: CronCalendar | RruleCalendar,
  time: number,
  limit: number,
): { end: number; count: number } {
  const times = calendar.kind === "cron" ? ruleOf(calendar) : calendar.rule;
  const { before, after, changeAt } = offsetsNear(calendar.timezone, time);
  // Just after the clocks go forward, shifted times may coincide with real ones.
  const isAmongShifted = !followsRealTime(times) && time >= changeAt && time < changeAt + after - before;
  if (isAmongShifted || "positions" in times) return { end: time + SECOND, count: 1 };
  const timeOfDay = toWall(time, calendar.timezone) % DAY;
  const dayEnd = Math.min(time + DAY - timeOfDay, time < changeAt ? changeAt : Infinity, limit);
  const end = Math.min(dayEnd, ...edgesOfPattern(calendar, time, dayEnd));
  spend(10);
  // An RDATE is a stretch of its own, and need not be among the rule's times.
  return { end, count: Math.max(timesBefore(times, timeOfDay + end - time) - timesBefore(times, timeOfDay), 1) };
}

/** The instants strictly between two others at which the pattern begins, ends, or departs from its rule. */
export function edgesOfPattern(calendar: Calendar, after: number, before: number): number[] {
  if (calendar.kind === "once") return [];
  const isBetween = (edge: number): boolean => edge > after && edge < before;
  const edges = [calendar.startAt ?? 0, (calendar.endAt ?? Infinity) + SECOND];
  if (calendar.kind !== "rrule") edges.push(calendar.firstAt ?? 0);
  if (calendar.kind === "every") return edges.filter(isBetween);
  const walls = calendar.floor ? [calendar.floor.wall + SECOND] : [];
  if (calendar.kind === "rrule") {
    spend(4 * stepsForDates(calendar));
    const isNear = (instant: number): boolean => instant >= after && instant < before;
    const listed = [calendar.added, calendar.excluded].flatMap((instants) => instants?.filter(isNear) ?? []);
    edges.push((calendar.until ?? Infinity) + SECOND, ...listed.flatMap((instant) => [instant, instant + SECOND]));
    walls.push(calendar.rule.start);
  }
  const offsets = offsetsNear(calendar.timezone, after);
  return [...edges, ...walls.flatMap((wall) => [wall - offsets.before, wall - offsets.after])].filter(isBetween);
}

/** The price of one pass over the lists of RDATE and EXDATE. */
function stepsForDates({ added = [], excluded = [], excludedDates = [] }: RruleCalendar): number {
  return 2 + Math.floor((added.length + excluded.length + excludedDates.length) / 32);
}

export function firesMoreThanDaily(calendar: Calendar): boolean {
  switch (calendar.kind) {
    case "once":
      return false;
    case "every":
      return calendar.intervalMs < DAY;
    case "cron":
      return timesPerDay(ruleOf(calendar)) > 1;
    case "rrule":
      return timesPerDay(calendar.rule) > 1 && calendar.rule.positions?.length !== 1;
    default:
      throw unknownKind(calendar);
  }
}

/** Throws for what a later release has stored. It searches for nothing, so a costly rule passes as quickly as any. */
export function checkReadable(calendar: Calendar): void {
  offsetsNear(calendar.timezone ?? "UTC", 0);
  firesMoreThanDaily(calendar);
  if (calendar.kind === "once" && !Number.isFinite(calendar.at)) throw new Error("It has no time.");
}

export function isReadable(calendar: Calendar): boolean {
  try {
    checkReadable(calendar);
    return true;
  } catch {
    return false;
  }
}

function unknownKind(calendar: { kind: unknown }): Error {
  return new Error(`This release cannot read a timing of the kind ${JSON.stringify(calendar.kind)}.`);
}
