/** What will fire on each day of a month. Each schedule is looked at by itself, so a frequent one hides no other. */

import {
  firesMoreThanDaily,
  isReadable,
  localDate,
  moveTo,
  type RunsOfDay,
  runsByDay,
  SECOND,
  startOfDate,
  unlessOverBudget,
} from "../../calendar/index.js";
import type { Occurrence, OccurrenceQuery } from "../../contract/occurrences.js";
import { iso } from "../../core/time.js";
import { withWorkingDays } from "../../store/calendars/working-days.js";
import { findPlannedSchedules, type PlannedSchedule } from "../../store/schedules/agenda.js";
import { authorize, type Call } from "../caller.js";
import { presentOccurrence, readWindow } from "./agenda.js";

/** Dates count days since 1970-01-01. */
export interface Day {
  date: number;
  /** The day's first run of each of its rarest schedules, soonest first. */
  shown: Occurrence[];
  /** How many runs will be sent. */
  count: number;
  /** Whether `shown` has every run of the day. */
  isAllShown: boolean;
  /** False if there were too many schedules to look at, so that there may be more runs than `count`. */
  isWhole: boolean;
}

interface Entry extends RunsOfDay {
  schedule: PlannedSchedule;
  /** Lower is rarer. */
  rank: number;
}

const SCHEDULES_READ = 3000;
const SHOWN_IN_A_DAY = 3;
/** A skipped or moved run is as notable as a schedule with two runs in the month. */
const RANK_OF_CHANGED = 2;

export async function listDays(call: Call, filter: OccurrenceQuery, dates: number[], zone: string): Promise<Day[]> {
  const scope = authorize(call, "schedules:read");
  const { from } = readWindow(call, { from: iso(startOfDate(dates[0] ?? 0, zone)) });
  const end = startOfDate((dates.at(-1) ?? 0) + 1, zone) - SECOND;
  const range = { after: { time: from, id: 0 }, to: end, count: SCHEDULES_READ + 1 };
  const found = await findPlannedSchedules(call.database, scope, filter, range);
  const [unread] = found.splice(found.at(-1)?.is_over_bytes ? -1 : SCHEDULES_READ);
  let countedUntil = unread?.first_at ?? Infinity;

  const entries = new Map(dates.map((date): [number, Entry[]] => [date, []]));
  const schedules = (await withWorkingDays(call.database, found)).filter(({ calendar }) => isReadable(calendar));
  // If the budget runs out, it does so on the frequent schedules, which nobody looks for in a month.
  schedules.sort((a, b) => Number(firesMoreThanDaily(a.calendar)) - Number(firesMoreThanDaily(b.calendar)));
  for (const schedule of schedules) {
    const days = call.calendarBudget.forRow(() =>
      unlessOverBudget(() => [...runsByDay(schedule, from - 1, end, zone)]),
    );
    if (!days) countedUntil = Math.min(countedUntil, schedule.first_at);
    const inMonth = days?.reduce((sum, { count }) => sum + count, 0) ?? 0;
    for (const day of days ?? []) {
      const isChanged = day.first.isSkipped || moveTo(schedule.calendar, day.first.time) !== undefined;
      entries.get(day.date)?.push({ ...day, schedule, rank: isChanged ? Math.min(inMonth, RANK_OF_CHANGED) : inMonth });
    }
  }
  const firstUncounted = countedUntil === Infinity ? Infinity : localDate(Math.max(countedUntil, from), zone);
  return [...entries].map(([date, all]) => ({ date, ...summarize(all), isWhole: date < firstUncounted }));
}

function summarize(entries: Entry[]): Pick<Day, "shown" | "count" | "isAllShown"> {
  const rarest = entries.sort((a, b) => a.rank - b.rank).slice(0, SHOWN_IN_A_DAY);
  const shown = rarest
    .sort((a, b) => a.first.time - b.first.time)
    .map(({ schedule, first }) => presentOccurrence({ ...first, schedule }));
  const count = entries.reduce((sum, entry) => sum + entry.count, 0);
  const isAllShown = rarest.length === entries.length && count === shown.filter(({ skipped }) => !skipped).length;
  return { shown, count, isAllShown };
}
