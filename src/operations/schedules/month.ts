/** What will fire on each day of a month, at a cost that a schedule of every second does not raise. */

import { dateOf, SECOND, startOfDate, toWall } from "../../calendar/index.js";
import type { Occurrence, OccurrenceQuery } from "../../contract/occurrences.js";
import { iso } from "../../core/time.js";
import type { Call } from "../caller.js";
import { listOccurrences } from "./agenda.js";

/** Dates count days since 1970-01-01. */
export interface Day {
  date: number;
  runs: Occurrence[];
  /** Whether `runs` has all of them. If not, it has the first ones, or none if the day was not reached. */
  isWhole: boolean;
}

const RUNS_PER_READ = 200;
const READ_FOR_MS = 3000;
const QUERIES_PER_READ = 4;

/** A read that ends inside a day leaves the rest of it, and the next one starts on the day after. */
export async function listDays(call: Call, filter: OccurrenceQuery, dates: number[], zone: string): Promise<Day[]> {
  const { calendarBudget, clock, meter } = call;
  const began = clock.now();
  const dayOf = (instant: number): number => dateOf(toWall(instant, zone));
  const days = dates.map((date): Day => ({ date, runs: [], isWhole: date < dayOf(began) }));
  const last = dates.at(-1) ?? 0;
  const to = iso(startOfDate(last + 1, zone) - SECOND);

  let first = Math.max(dates[0] ?? 0, dayOf(began));
  const mayRead = (): boolean =>
    meter.remaining >= QUERIES_PER_READ && clock.now() - began < READ_FOR_MS && !calendarBudget.isSpent;
  while (first <= last && mayRead()) {
    const from = iso(startOfDate(first, zone));
    const { occurrences, next_cursor, warnings } = await listOccurrences(call, {
      ...filter,
      from,
      to,
      limit: RUNS_PER_READ,
    });
    const runDates = occurrences.map(({ scheduled_for }) => dayOf(Date.parse(scheduled_for)));
    const cutOn = next_cursor ? (runDates.at(-1) ?? first) : last + 1;
    for (const day of days.filter(({ date }) => date >= first && date <= cutOn)) {
      day.runs = occurrences.filter((_, index) => runDates[index] === day.date);
      day.isWhole = day.date < cutOn && !warnings;
    }
    // A day that the read only just reached is read again from its start.
    first = cutOn > first ? cutOn : cutOn + 1;
  }
  return days;
}
