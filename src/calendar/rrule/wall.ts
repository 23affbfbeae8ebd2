// Matches a recurrence rule against wall times. It jumps to the period that holds the time asked about,
// so the cost does not grow with the age of the rule.
import { spend } from "../steps.js";
import { timeAt, timesBefore, timesPerDay } from "../times-of-day.js";
import type { Rrule } from "../types.js";
import { DAY, dateOf, daysInMonth, LAST_INSTANT, roundUp, weekdayOf } from "../units.js";
import { type Days, isWorkingDay } from "../working-time/working-days.js";

type Periods = Pick<Rrule, "freq" | "weekStart">;

/** A rule that matches none of this many of its days, over a century's worth, is taken never to match. */
const MAX_DATES_SEARCHED = 40_000;

/** The first match at or after the whole second `from`, or Infinity. Periods after `to` are not searched. */
export function firstRruleMatch(rule: Rrule, from: number, to?: number, worked?: Days): number {
  return rruleMatches(rule, from, to, worked).next().value ?? Infinity;
}

/** The matches at or after the whole second `from`, in order. With `worked`, BYSETPOS counts only those days. */
export function* rruleMatches(
  rule: Rrule,
  from: number,
  to: number = LAST_INSTANT,
  worked?: Days,
): Generator<number, undefined> {
  const earliest = Math.max(from, rule.start);
  const isCounted = (date: number): boolean => isWorkingDay(worked, date);
  const origin = periodOf(rule, dateOf(rule.start));
  const periodFrom = (date: number): number => origin + roundUp(periodOf(rule, date) - origin, rule.interval);
  for (let period = periodFrom(dateOf(earliest)), searched = 0; searched < MAX_DATES_SEARCHED; ) {
    spend(6);
    const [first, end] = [firstDateOf(rule, period), firstDateOf(rule, period + 1)];
    if (!(first * DAY <= Math.min(to, LAST_INSTANT))) return;
    // The periods before the next month that the rule names are passed in one go.
    const listed = firstInListedMonth(rule, first);
    const following = listed < end ? period + rule.interval : periodFrom(listed);
    searched += ((end - first) * (following - period)) / rule.interval;
    period = following;
    if (listed >= end) continue;
    const matches = rule.positions
      ? atPositions(rule, rule.positions, [...matchingDates(rule, first, end)].filter(isCounted)).filter(
          (wall) => wall >= earliest,
        )
      : atAllTimes(rule, matchingDates(rule, Math.max(first, dateOf(earliest)), end), earliest);
    for (const wall of matches) {
      spend(2);
      searched = 0;
      yield wall;
    }
  }
}

/** The first date from this one on whose month the rule allows. */
function firstInListedMonth({ months }: Rrule, date: number): number {
  if (!months) return date;
  const day = new Date(date * DAY);
  const month = day.getUTCMonth() + 1;
  const listed = months.find((candidate) => candidate >= month) ?? (months[0] as number) + 12;
  return listed === month ? date : dateOf(Date.UTC(day.getUTCFullYear(), listed - 1));
}

function* atAllTimes(rule: Rrule, dates: Iterable<number>, earliest: number): Generator<number> {
  for (const date of dates) {
    const passed = timesBefore(rule, Math.max(earliest - date * DAY, 0));
    for (let index = passed; index < timesPerDay(rule); index++) yield date * DAY + timeAt(rule, index);
  }
}

/** BYSETPOS counts through every time of every matching date of one period. */
function atPositions(rule: Rrule, positions: number[], dates: number[]): number[] {
  spend(8 + 3 * positions.length);
  const perDay = timesPerDay(rule);
  const total = dates.length * perDay;
  const indexes = new Set(positions.map((position) => (position > 0 ? position - 1 : total + position)));
  return [...indexes]
    .filter((index) => index >= 0 && index < total)
    .sort((a, b) => a - b)
    .map((index) => (dates[Math.floor(index / perDay)] as number) * DAY + timeAt(rule, index % perDay));
}

/** Whether BYSETPOS chooses among days. In a daily rule it chooses only among times. */
export function countsDays({ freq, positions }: Pick<Rrule, "freq" | "positions">): boolean {
  return positions !== undefined && freq !== "DAILY";
}

/** The first date of the rule's day, week, month or year that holds `date`, and the first of the next. */
export function periodAround(rule: Periods, date: number): [first: number, end: number] {
  const period = periodOf(rule, date);
  return [firstDateOf(rule, period), firstDateOf(rule, period + 1)];
}

/** Numbers the rule's days, weeks, months or years. */
function periodOf({ freq, weekStart }: Periods, date: number): number {
  if (freq === "DAILY") return date;
  if (freq === "WEEKLY") return Math.floor((date + weekdayOf(0) - weekStart) / 7);
  const day = new Date(date * DAY);
  return freq === "MONTHLY" ? day.getUTCFullYear() * 12 + day.getUTCMonth() : day.getUTCFullYear();
}

function firstDateOf({ freq, weekStart }: Periods, period: number): number {
  if (freq === "DAILY") return period;
  if (freq === "WEEKLY") return period * 7 - weekdayOf(0) + weekStart;
  return dateOf(freq === "MONTHLY" ? Date.UTC(Math.floor(period / 12), period % 12) : Date.UTC(period, 0));
}

/** The numbers of one date within its month or its year, from the start and from the end. */
interface Place {
  fromStart: number;
  fromEnd: number;
}

function* matchingDates(rule: Rrule, from: number, end: number): Generator<number> {
  const { monthDays = [], yearDays = [], weekdays = [], weekNumbers } = rule;
  const listSteps = Math.floor((monthDays.length + yearDays.length) / 32 + weekdays.length / 8);
  const stepsPerDate = 1 + listSteps + (weekNumbers ? 4 : 0);
  for (let date = from; date < end; ) {
    spend(4);
    const day = new Date(date * DAY);
    const [year, month] = [day.getUTCFullYear(), day.getUTCMonth() + 1];
    const monthStart = date - day.getUTCDate() + 1;
    const monthEnd = monthStart + daysInMonth(year, month);
    if (rule.months?.includes(month) ?? true) {
      const [yearStart, yearEnd] = [dateOf(Date.UTC(year, 0)), dateOf(Date.UTC(year + 1, 0))];
      for (; date < Math.min(monthEnd, end); date++) {
        spend(stepsPerDate);
        if (matchesDate(rule, date, placeIn(date, monthStart, monthEnd), placeIn(date, yearStart, yearEnd))) yield date;
      }
    }
    date = monthEnd;
  }
}

function matchesDate(rule: Rrule, date: number, inMonth: Place, inYear: Place): boolean {
  if (rule.monthDays && !isListed(rule.monthDays, inMonth)) return false;
  if (rule.yearDays && !isListed(rule.yearDays, inYear)) return false;
  const counted = rule.freq === "YEARLY" && !rule.months ? inYear : inMonth;
  const [ownWeekday, { fromStart, fromEnd }] = [weekdayOf(date), inWeeks(counted)];
  const isWeekday = rule.weekdays?.some(
    ({ weekday, nth }) => weekday === ownWeekday && (nth === 0 || nth === fromStart || nth === fromEnd),
  );
  return isWeekday !== false && (!rule.weekNumbers || isListed(rule.weekNumbers, weekOf(date, rule.weekStart)));
}

/** A week belongs to the year that holds its fourth day. */
function weekOf(date: number, weekStart: number): Place {
  const fourth = date - ((weekdayOf(date) - weekStart + 7) % 7) + 3;
  const year = new Date(fourth * DAY).getUTCFullYear();
  return inWeeks(placeIn(fourth, dateOf(Date.UTC(year, 0)), dateOf(Date.UTC(year + 1, 0))));
}

function placeIn(date: number, first: number, end: number): Place {
  return { fromStart: date - first + 1, fromEnd: date - end };
}

function inWeeks({ fromStart, fromEnd }: Place): Place {
  return { fromStart: Math.ceil(fromStart / 7), fromEnd: Math.floor(fromEnd / 7) };
}

function isListed(numbers: number[], { fromStart, fromEnd }: Place): boolean {
  return numbers.includes(fromStart) || numbers.includes(fromEnd);
}
