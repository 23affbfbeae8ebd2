// Matches a rule against wall times: what a clock shows, held as the instant at which a clock in UTC shows it.
// Stepping over the fields here, not with cron-parser's iterator, is what lets thousands advance in one invocation.

import { spend } from "../steps.js";
import { timeAt, timesBefore, timesPerDay } from "../times-of-day.js";
import { DAY, dateOf, daysInMonth, roundDown } from "../units.js";
import { type Days, isWorkingDay, MONDAY_TO_FRIDAY } from "../working-time/working-days.js";
import type { CronRule } from "./rule.js";

/** The rarest day, a fifth given weekday in February, comes at most 40 years after the last. */
const LONGEST_WAIT_YEARS = 40;

/** The first match at or after the whole second `from`, or Infinity. Days after `to` are not searched. W looks among `worked`. */
export function firstWallMatch(
  rule: CronRule,
  from: number,
  to: number = Infinity,
  worked: Days = MONDAY_TO_FRIDAY,
): number {
  const today = roundDown(from, DAY);
  const passed = timesBefore(rule, from - today);
  const day = firstDay(rule, passed < timesPerDay(rule) ? today : today + DAY, to, worked);
  return day + timeAt(rule, day === today ? passed : 0);
}

function firstDay(rule: CronRule, from: number, to: number, worked: Days): number {
  const date = new Date(from);
  const lastYear = rule.years?.at(-1) ?? date.getUTCFullYear() + LONGEST_WAIT_YEARS;
  while (date.getUTCFullYear() <= lastYear && date.getTime() <= to) {
    spend(3 + (rule.days?.nearest.length ?? 0));
    if (!matchesMonth(rule, date)) date.setUTCMonth(date.getUTCMonth() + 1, 1);
    else if (!matchesDay(rule, date, worked)) date.setTime(date.getTime() + DAY);
    else return date.getTime();
  }
  return Infinity;
}

function matchesMonth({ months, years }: CronRule, date: Date): boolean {
  return months.includes(date.getUTCMonth() + 1) && (years?.includes(date.getUTCFullYear()) ?? true);
}

function matchesDay({ days, weekdays }: CronRule, date: Date, worked: Days): boolean {
  if (!days && !weekdays) return true;
  const day = date.getUTCDate();
  const weekday = date.getUTCDay();
  if (days?.numbers.includes(day) || weekdays?.numbers.includes(weekday)) return true;
  if (!days?.clamp && !days?.beforeLast.length && !days?.nearest.length && !weekdays?.nth.length) return false;

  const lastDay = daysInMonth(date.getUTCFullYear(), date.getUTCMonth() + 1);
  if (days?.beforeLast.includes(lastDay - day)) return true;
  if (days?.clamp && day === lastDay && days.numbers.some((wanted) => wanted > day)) return true;
  if (days?.nearest.length) {
    const dayZero = dateOf(date.getTime()) - day;
    const isWorked = (other: number): boolean =>
      other >= 1 && other <= lastDay && isWorkingDay(worked, dayZero + other);
    const targets = isWorked(day) ? days.nearest.map((wanted) => (wanted > 0 ? wanted : lastDay + wanted)) : [];
    if (targets.some((target) => target >= 1 && target <= lastDay && nearestDay(target, isWorked) === day)) return true;
  }
  if (!weekdays) return false;
  const { nth } = weekdays;
  return nth.includes(`${weekday}#${Math.ceil(day / 7)}`) || (day + 7 > lastDay && nth.includes(`${weekday}#last`));
}

/** Of two days that are equally near, the earlier is taken. The month must have a day that is worked. */
function nearestDay(target: number, isWorked: (day: number) => boolean): number {
  for (let distance = 0; ; distance++) {
    if (isWorked(target - distance)) return target - distance;
    if (isWorked(target + distance)) return target + distance;
  }
}
