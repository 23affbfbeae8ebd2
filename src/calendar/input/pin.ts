import { isSameJson } from "../../core/json.js";
import { nextOccurrence } from "../occurrences.js";
import { readRecurrence } from "../rrule/lines.js";
import { unlessOverBudget } from "../steps.js";
import type { Calendar, CronCalendar, Timing } from "../types.js";
import { DAY, HOUR, MINUTE, SECOND } from "../units.js";
import { resolveCalendar } from "./resolve.js";

/** Moves every part of a date: year, day, weekday, hour, minute and second. */
const ANOTHER_TIME = 401 * DAY + HOUR + MINUTE + SECOND;

/** A timing that gives this calendar's occurrences whenever it is resolved: the given one, if that already does. */
export function pinTiming(timing: Timing, calendar: Calendar, now: number): Timing {
  if ([now, now + ANOTHER_TIME].every((when) => resolvesTo(calendar, timing, when))) return timing;
  if (calendar.kind === "once") {
    const { at, askedAt = at } = calendar;
    const pinned = { ...timing, run_at: instant(askedAt > now ? askedAt : at) };
    // A holiday that is added later puts off a run that was counted in working days, and must not drop its copy.
    return calendar.counted && calendar.calendarId ? { ...pinned, on_day_off: "next" } : pinned;
  }
  const end_at = instant(calendar.endAt);
  if (calendar.kind === "every") return { ...timing, start_at: instant(calendar.startAt ?? calendar.firstAt), end_at };
  if (calendar.kind === "rrule") {
    const hasOwnStart = readRecurrence(timing.rrule ?? "").start !== undefined;
    return { ...timing, start_at: hasOwnStart ? instant(calendar.startAt) : wallText(calendar.rule.start), end_at };
  }

  const { floor } = calendar;
  const afterFloor =
    floor && (unlessOverBudget(() => nextOccurrence(calendar, floor.occurrence)) ?? floor.occurrence + SECOND);
  const start = Math.max(calendar.startAt ?? 0, calendar.firstAt ?? 0, afterFloor ?? 0);
  const isFrequency = timing.frequency?.trim() && timing.frequency !== "custom";
  const run_at = isFrequency ? patternOf(calendar, now) : timing.run_at;
  return { ...timing, run_at, start_at: instant(start || null), end_at };
}

function resolvesTo(calendar: Calendar, timing: Timing, now: number): boolean {
  const workingDays = calendar.workingDays && [calendar.workingDays];
  const { followsWorkingDays = false } = calendar;
  try {
    return isSameJson(resolveCalendar(timing, { now, allowPast: true, workingDays, followsWorkingDays }), calendar);
  } catch {
    // A bound given as a delay has overtaken the other one, or the rule is too costly to read again.
    return false;
  }
}

/** A past wall time that sets the same pattern. January has every day that a monthly schedule can be on. */
function patternOf({ cron }: CronCalendar, now: number): string | undefined {
  const lastJanuary = Date.UTC(new Date(now).getUTCFullYear() - 1, 0);
  const rule: CronCalendar = { kind: "cron", timezone: "UTC", cron, startAt: null, endAt: null };
  return wallText(nextOccurrence(rule, lastJanuary - SECOND));
}

function wallText(wall: number | null): string | undefined {
  return instant(wall)?.replace("T", " ").replace("Z", "");
}

function instant(at: number | null): string | undefined {
  return at === null ? undefined : new Date(at).toISOString().replace(".000", "");
}
