// The times that a calendar's pattern gives within its bounds, before working days and allowed hours have their say.
import { ruleOf } from "./cron/rule.js";
import { firstWallMatch } from "./cron/wall.js";
import { countCronOccurrences, firstZonedMatch } from "./cron/zoned.js";
import { firstRruleMatch } from "./rrule/wall.js";
import { followsRealTime, timesPerDay } from "./times-of-day.js";
import type { Calendar, CronCalendar, EveryCalendar, RruleCalendar } from "./types.js";
import { DAY, LAST_INSTANT, roundUp, SECOND } from "./units.js";
import { knowsZone, localDate, startOfDate } from "./zones/time.js";

/** The first time in [from, to], or Infinity. `from` is a whole second. */
export function firstOfPattern(calendar: Calendar, from: number, to: number = LAST_INSTANT): number {
  if (calendar.kind === "once") {
    const at = calendar.askedAt ?? calendar.at;
    return at >= from && at <= to ? at : Infinity;
  }
  const end = Math.min(to, calendar.endAt ?? LAST_INSTANT);
  const first = firstUnbounded(calendar, Math.max(from, calendar.startAt ?? 0), end);
  return first <= end ? first : Infinity;
}

function firstUnbounded(calendar: EveryCalendar | CronCalendar | RruleCalendar, from: number, to: number): number {
  switch (calendar.kind) {
    case "every":
      return calendar.firstAt + roundUp(Math.max(from - calendar.firstAt, 0), calendar.intervalMs);
    case "cron": {
      const rule = ruleOf(calendar);
      const start = Math.max(from, calendar.firstAt ?? 0);
      return firstZonedMatch(calendar, followsRealTime(rule), (wall) => firstWallMatch(rule, wall), start, to);
    }
    case "rrule":
      return firstOfRrule(calendar, from, to);
    default:
      throw unknownKind(calendar);
  }
}

function firstOfRrule(calendar: RruleCalendar, from: number, to: number): number {
  const { rule, timezone, until = Infinity, added, excluded, excludedDates } = calendar;
  const match = (wall: number): number => firstRruleMatch(rule, wall);
  for (let start = from; ; ) {
    const found = Math.min(
      firstZonedMatch(calendar, followsRealTime(rule), match, start, Math.min(to, until)),
      added?.find((instant) => instant >= start) ?? Infinity,
    );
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
  if (calendar.kind === "cron") return countCronOccurrences(calendar, first, end);
  let count = 0;
  for (let time = first; time <= end; time = firstOfPattern(calendar, time + SECOND, end)) count++;
  return count;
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

/** False for what a later release has stored. */
export function isReadable(calendar: Calendar): boolean {
  try {
    firstOfPattern(calendar, 0);
    return knowsZone(calendar.timezone ?? "UTC") && (calendar.kind !== "once" || Number.isFinite(calendar.at));
  } catch {
    return false;
  }
}

function unknownKind(calendar: { kind: unknown }): Error {
  return new Error(`This release cannot read a timing of the kind ${JSON.stringify(calendar.kind)}.`);
}
