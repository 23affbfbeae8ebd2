// Matches a rule against wall times: what a clock shows, held as the instant at which a clock in UTC shows it.
// Stepping over the fields here, not with cron-parser's iterator, is what lets thousands advance in one invocation.
import type { CronRule } from "./cron-rule.js";
import { DAY, daysInMonth, HOUR, MINUTE, roundDown, SECOND } from "./units.js";

/** The rarest day, a fifth given weekday in February, comes at most 40 years after the last. */
const LONGEST_WAIT_YEARS = 40;

/** The first match at or after the whole second `from`, or Infinity. */
export function firstWallMatch(rule: CronRule, from: number): number {
  const today = roundDown(from, DAY);
  const passed = matchesBefore(rule, from - today);
  const day = firstDay(rule, passed < matchesPerDay(rule) ? today : today + DAY);
  return day + timeOfMatch(rule, day === today ? passed : 0);
}

/** The number of matches in [from, to). */
export function countWallMatches(rule: CronRule, from: number, to: number): number {
  let count = 0;
  for (let day = roundDown(from, DAY); day < to && from < to; day += DAY) {
    const date = new Date(day);
    if (!matchesMonth(rule, date) || !matchesDay(rule, date)) continue;
    count += matchesBefore(rule, Math.min(to - day, DAY)) - matchesBefore(rule, Math.max(from - day, 0));
  }
  return count;
}

function firstDay(rule: CronRule, from: number): number {
  const date = new Date(from);
  const lastYear = rule.years?.at(-1) ?? date.getUTCFullYear() + LONGEST_WAIT_YEARS;
  while (date.getUTCFullYear() <= lastYear) {
    if (!matchesMonth(rule, date)) date.setUTCMonth(date.getUTCMonth() + 1, 1);
    else if (!matchesDay(rule, date)) date.setTime(date.getTime() + DAY);
    else return date.getTime();
  }
  return Infinity;
}

function matchesMonth({ months, years }: CronRule, date: Date): boolean {
  return months.includes(date.getUTCMonth() + 1) && (years?.includes(date.getUTCFullYear()) ?? true);
}

function matchesDay({ days, weekdays }: CronRule, date: Date): boolean {
  if (!days && !weekdays) return true;
  const day = date.getUTCDate();
  const weekday = date.getUTCDay();
  if (days?.numbers.includes(day) || weekdays?.numbers.includes(weekday)) return true;
  if (day < 28 && !weekdays?.nth.length) return false;

  const lastDay = daysInMonth(date.getUTCFullYear(), date.getUTCMonth() + 1);
  if (days && day === lastDay && (days.last || (days.clamp && days.numbers.some((wanted) => wanted > day))))
    return true;
  if (!weekdays) return false;
  const { nth } = weekdays;
  return nth.includes(`${weekday}#${Math.ceil(day / 7)}`) || (day + 7 > lastDay && nth.includes(`${weekday}#last`));
}

function matchesPerDay({ hours, minutes, seconds }: CronRule): number {
  return hours.length * minutes.length * seconds.length;
}

/** How many of a day's matches come before the time of day `time`. */
function matchesBefore({ hours, minutes, seconds }: CronRule, time: number): number {
  const hour = Math.floor(time / HOUR);
  const minute = Math.floor((time % HOUR) / MINUTE);
  let count = countBelow(hours, hour) * minutes.length * seconds.length;
  if (!hours.includes(hour)) return count;
  count += countBelow(minutes, minute) * seconds.length;
  return minutes.includes(minute) ? count + countBelow(seconds, (time % MINUTE) / SECOND) : count;
}

/** The time of day of a day's match number `index`, counted from 0. */
function timeOfMatch({ hours, minutes, seconds }: CronRule, index: number): number {
  const minuteIndex = Math.floor(index / seconds.length);
  const hour = hours[Math.floor(minuteIndex / minutes.length)] as number;
  const minute = minutes[minuteIndex % minutes.length] as number;
  return hour * HOUR + minute * MINUTE + (seconds[index % seconds.length] as number) * SECOND;
}

function countBelow(sorted: number[], limit: number): number {
  const index = sorted.findIndex((value) => value >= limit);
  return index < 0 ? sorted.length : index;
}
