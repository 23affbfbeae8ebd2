import { countedDaysOf } from "../pattern.js";
import { formatTimeOfDay, timeAt, timesPerDay } from "../times-of-day.js";
import type { Rrule, RruleCalendar } from "../types.js";
import { MONTHS, WEEKDAYS } from "../units.js";

const PERIODS = { DAILY: "day", WEEKLY: "week", MONTHLY: "month", YEARLY: "year" };
const MAX_TIMES_LISTED = 6;

/** Such as ["Every 2 weeks on Friday at 17:00", "except on 1 date"]. */
export function rruleInWords(calendar: RruleCalendar): string[] {
  const { rule, added = [], excluded = [], excludedDates = [], exceptions = [] } = calendar;
  const isCounted = countedDaysOf(calendar) !== undefined;
  const days = daysInWords(rule);
  const period = PERIODS[rule.freq];
  const words = [
    rule.interval === 1 ? `Every ${period}` : `Every ${rule.interval} ${period}s`,
    rule.months && `in ${list(rule.months.map((month) => MONTHS[month - 1] as string))}`,
    rule.weekNumbers && `in the ${ordinals(rule.weekNumbers)} week`,
    days || (isCounted && "on each working day"),
    timesInWords(rule),
  ];
  const changes = exceptions.filter(({ fromRule }) => fromRule);
  const exclusions = excluded.length + excludedDates.length + changes.filter(({ skipped }) => skipped).length;
  const moves = changes.filter(({ skipped }) => !skipped).length;
  return [
    words.filter(Boolean).join(" "),
    rule.positions &&
      `but only the ${ordinals(rule.positions)} of those ${isCounted && days ? "that fall on working days " : ""}in the ${period}`,
    exclusions > 0 && `except on ${dates(exclusions)}`,
    moves > 0 && `moved on ${dates(moves)}`,
    added.length > 0 && `and on ${dates(added.length)} besides`,
  ].filter((part) => typeof part === "string");
}

function daysInWords({ weekdays, monthDays, yearDays }: Rrule): string {
  const conditions = [
    weekdays && list(weekdays.map(({ weekday, nth }) => `${nth ? `the ${ordinal(nth)} ` : ""}${WEEKDAYS[weekday]}`)),
    monthDays && `the ${ordinals(monthDays)} day of the month`,
    yearDays && `the ${ordinals(yearDays)} day of the year`,
  ].filter(Boolean);
  const words = conditions
    .join(" if it is ")
    .replace("Monday, Tuesday, Wednesday, Thursday and Friday", "Monday to Friday");
  return words && `on ${words}`;
}

function timesInWords(rule: Rrule): string {
  const count = timesPerDay(rule);
  const show = (index: number): string => formatTimeOfDay(timeAt(rule, index));
  if (count > MAX_TIMES_LISTED) return `at ${count} times from ${show(0)} to ${show(count - 1)}`;
  return `at ${list(Array.from({ length: count }, (_, index) => show(index)))}`;
}

/** Those that count from the end come last. */
function ordinals(sorted: number[]): string {
  return list([...sorted.filter((number) => number > 0), ...sorted.filter((number) => number < 0)].map(ordinal));
}

function ordinal(number: number): string {
  if (number < 0) return number === -1 ? "last" : `${ordinal(-number)} to last`;
  const isTeen = number % 100 >= 11 && number % 100 <= 13;
  return `${number}${(!isTeen && ["th", "st", "nd", "rd"][number % 10]) || "th"}`;
}

function list(items: string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

function dates(count: number): string {
  return count === 1 ? "1 date" : `${count} dates`;
}
