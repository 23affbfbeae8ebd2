/** What the timing of a write means, given what the schedule has and does now. */

import {
  type Calendar,
  checkReadable,
  OverBudgetError,
  type ResolveOptions,
  readChoice,
  resolveCalendar,
  reviseCalendar,
  type Timing,
  withExceptionsFollowing,
  withOwnExceptions,
  withSpentFollowing,
  workingDaysOf,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { isSameJson } from "../../core/json.js";
import type { SchedulePosition, ScheduleRow } from "../../store/schedules/read.js";
import type { IfPast } from "../../store/schedules/write.js";
import { withoutServedDate, withServedDate } from "./daily-edits.js";

export interface TimingIntent {
  restart: boolean;
  ifPast: IfPast | undefined;
  /** Whether the request has a `run_at`, and whether its content is not the schedule's. */
  bringsRunAt: boolean;
  bringsContent: boolean;
}

/** P10: false for what a later release, or a slip in SQL, has left in the row. */
export function hasReadableTiming({ timing, calendar }: Pick<SchedulePosition, "timing" | "calendar">): boolean {
  try {
    readChoice(timing);
    checkReadable(calendar);
    if (calendar.kind !== "once") workingDaysOf(calendar);
    return true;
  } catch (error) {
    return error instanceof OverBudgetError;
  }
}

/** The very object `current.calendar`, if the write leaves it as it is. */
export function calendarFrom(
  timing: Timing,
  intent: TimingIntent,
  options: ResolveOptions,
  current?: ScheduleRow,
): Calendar {
  if (!current) return readAllowingPast(timing, intent, options);
  const rule = ruleOf(current.calendar);
  const calendar = readAllowingPast(timing, intent, options, { ...current, calendar: rule });
  if (calendar === rule) return current.calendar;
  if (!hasReadableTiming(current)) return calendar;
  const unspent = withSpentFollowing(current.calendar, calendar, current.last_run, options.now);
  return withServedDate(withExceptionsFollowing(current, unspent, options.now), current, options.now);
}

/** What a calendar's timing alone says, without what edits, skips and moves have left on it. */
export function ruleOf(calendar: Calendar): Calendar {
  return withOwnExceptions(withoutServedDate(calendar), []);
}

function readAllowingPast(
  timing: Timing,
  intent: TimingIntent,
  options: ResolveOptions,
  current?: ScheduleRow,
): Calendar {
  try {
    return readCalendar(timing, intent, options, current);
  } catch (error) {
    const isPastOneOff = error instanceof TicklessError && error.code === "time_in_past" && error.field === "run_at";
    if (!isPastOneOff || !intent.ifPast) throw error;
    const past = readCalendar(timing, intent, { ...options, allowPast: true }, current);
    if (intent.ifPast === "skip" || !(past.hours || past.calendarId)) return past;
    // Being late is no reason to run at night, or on a day off.
    const soonest = { ...timing, run_at: "1s", on_day_off: past.calendarId && "next" };
    return resolveCalendar(soonest, { ...options, defaultTimezone: past.timezone ?? undefined });
  }
}

function readCalendar(timing: Timing, intent: TimingIntent, options: ResolveOptions, current?: ScheduleRow): Calendar {
  if (!current) return resolveCalendar(timing, options);
  const { calendar: old, last_occurrence } = current;
  const workingDays = [...(options.workingDays ?? []), ...(old.workingDays ? [old.workingDays] : [])];
  if (!hasReadableTiming(current)) return resolveCalendar(timing, { ...options, workingDays });
  if (!countsFromNowAgain(timing, intent, current)) {
    // A missed occurrence has not served its wall time, so a change of zone may bring that time round again.
    const lastOccurrence = old.kind === "once" ? last_occurrence : current.last_run;
    return reviseCalendar({ timing: current.timing, calendar: old, lastOccurrence }, timing, options);
  }
  const defaultTimezone = old.timezone ?? options.defaultTimezone;
  const fresh = resolveCalendar(timing, { ...options, workingDays, defaultTimezone });
  // By a slow clock, the delay can end in the very second that has had its run.
  if (fresh.kind === "once" && fresh.at === last_occurrence) return { ...fresh, at: fresh.at + 1000 };
  return isSameJson(fresh, old) ? old : fresh;
}

function countsFromNowAgain(timing: Timing, intent: TimingIntent, current: ScheduleRow): boolean {
  const { pattern, startAt, endAt } = readChoice(timing);
  const runAt = "runAt" in pattern ? pattern.runAt : null;
  if (intent.restart) {
    const hasDelay = [runAt, startAt, endAt].some((moment) => moment?.form === "delay");
    return (
      hasDelay || (pattern.kind === "every" && !startAt) || (pattern.kind === "once" && runAt?.form === "timeOfDay")
    );
  }
  // P9: the run that this delay once meant can no longer take what the request brings.
  if (!current.has_begun || !intent.bringsRunAt || runAt?.form !== "delay") return false;
  return intent.bringsContent || !isSameJson(pattern, readChoice(current.timing).pattern);
}

/** Whether a write gives a schedule other occurrences. A one-off that is only shown in another zone has the same. */
export function isRetimed(old: Calendar, calendar: Calendar): boolean {
  return calendar.kind === "once" && old.kind === "once" ? calendar.at !== old.at : !isSameJson(calendar, old);
}
