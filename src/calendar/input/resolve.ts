import { quote, TicklessError } from "../../contract/errors.js";
import { frequencyRule } from "../cron/frequency.js";
import { ruleOf } from "../cron/rule.js";
import { firstWallMatch } from "../cron/wall.js";
import { nextOccurrence, nextToPlan } from "../occurrences.js";
import { buildRrule, type KeptStart } from "../rrule/build.js";
import { OverBudgetError, withinScheduleBudget } from "../steps.js";
import type { Bounds, Calendar, CronCalendar, OnceCalendar, ResolveOptions, Timing } from "../types.js";
import { DAY, LAST_INSTANT, MINUTE, roundDown, roundUp, SECOND } from "../units.js";
import { firingOf, isRestricted } from "../working-time/restricted.js";
import { restrict, withNamedDays } from "../working-time/restrictions.js";
import { type Days, MONDAY_TO_FRIDAY } from "../working-time/working-days.js";
import { requireZone } from "../zones/name.js";
import { formatInZone, fromWall, toWall } from "../zones/time.js";
import { resolveZone } from "../zones/windows.js";
import { type Choice, canFollowWorkingDays, readChoice } from "./choice.js";
import { dueSecondOf, instantOf, type Moment } from "./moment.js";

/** Values that an edit carries over, where a new schedule would work them out from the present. */
export interface Kept extends KeptStart {
  runAt?: number;
  counted?: OnceCalendar["counted"];
  rule?: Pick<CronCalendar, "cron" | "clampDay">;
  /** A wall-clock midnight on the weekday or day of month that a frequency repeats. */
  day?: number;
  firstAt?: number;
  startAt?: number | null;
  endAt?: number | null;
}

/** Checks a timing and fixes its meaning as of `now`. Unless `allowPast` is set, the result has an occurrence ahead. */
export function resolveCalendar(timing: Timing, options: ResolveOptions): Calendar {
  const choice = readChoice(timing);
  return refusingCostly(choice, () => {
    const calendar = buildCalendar(choice, choice.timezone ?? defaultZone(options), options, {});
    if (!options.allowPast) refuseIfOver(calendar, choice, options.now);
    rehearse(calendar, options.now);
    return calendar;
  });
}

/** Gives the reading of a timing one schedule's budget, and names the field at fault if that is not enough. */
export function refusingCostly(choice: Choice, read: () => Calendar): Calendar {
  try {
    return withinScheduleBudget(read);
  } catch (error) {
    if (!(error instanceof OverBudgetError)) throw error;
    const { pattern } = choice;
    throw new OverBudgetError(
      pattern.kind === "cron" ? pattern.field : pattern.kind === "once" ? "run_at" : pattern.kind,
    );
  }
}

/**
 * Makes the engine's first searches now, so that a costly rule is refused rather than paused later (P9). An RDATE is
 * found at once whatever the rule, so the search after the last one is made too.
 */
export function rehearse(calendar: Calendar, now: number): void {
  if (calendar.kind !== "rrule" && !isRestricted(calendar)) return;
  const first = nextOccurrence(calendar, now);
  if (first === null) return;
  nextToPlan(calendar, first);
  const lastAdded = (calendar.kind === "rrule" && calendar.added?.at(-1)) || first;
  if (lastAdded > first) nextToPlan(calendar, lastAdded);
}

export function defaultZone({ defaultTimezone }: ResolveOptions): string | null {
  return defaultTimezone ? resolveZone(defaultTimezone, "timezone") : null;
}

export function buildCalendar(choice: Choice, timezone: string | null, options: ResolveOptions, kept: Kept): Calendar {
  const follows = options.followsWorkingDays !== false && canFollowWorkingDays(choice);
  const restrictions = {
    ...withNamedDays(choice.restrictions, options.workingDays),
    ...(follows && { followsWorkingDays: follows }),
  };
  return restrict(buildPattern({ ...choice, restrictions }, timezone, options.now, kept), restrictions);
}

function buildPattern(choice: Choice, timezone: string | null, now: number, kept: Kept): Calendar {
  const { pattern, restrictions } = choice;
  const days = restrictions.workingDays ?? MONDAY_TO_FRIDAY;
  if (pattern.kind === "once") {
    const { runAt } = pattern;
    const once: OnceCalendar = {
      kind: "once",
      timezone,
      at: kept.runAt ?? dueSecondOf(runAt, "run_at", now, timezone, days),
    };
    if (runAt.workingDays === undefined) return once;
    return { ...once, counted: kept.counted ?? { days: runAt.workingDays, from: roundUp(now, SECOND) } };
  }
  if (pattern.kind === "rrule") {
    const zone = requireZone(timezone, "an rrule");
    // Without DTSTART, start_at stands for it. That is no bound: the first run may be moved to the day before.
    const [start, startAt] = pattern.recurrence.start
      ? [pattern.recurrence.start, choice.startAt]
      : [choice.startAt, null];
    const bounds = buildBounds({ ...choice, startAt }, zone, now, days, kept);
    return { ...buildRrule(pattern.recurrence, start, { timezone: zone, now, restrictions }, kept), ...bounds };
  }
  const bounds = buildBounds(choice, timezone, now, days, kept);
  if (pattern.kind === "every") {
    const { intervalMs } = pattern;
    const firstAt = bounds.startAt ?? kept.firstAt ?? roundUp(now, SECOND) + intervalMs;
    return { kind: "every", timezone, firstAt, intervalMs, ...bounds };
  }
  if (pattern.kind === "cron") {
    if (firstWallMatch(ruleOf(pattern), 0) === Infinity) {
      const reason = `${quote(pattern.cron)} never fires: none of its months has such a day. For a month's last day, use L.`;
      throw new TicklessError("invalid_cron", reason, pattern.field);
    }
    return { kind: "cron", timezone: requireZone(timezone, "a cron expression"), cron: pattern.cron, ...bounds };
  }

  const { frequency, runAt } = pattern;
  const zone = requireZone(timezone, `the frequency ${frequency}`);
  const repeat = (wall: number): CronCalendar => ({
    kind: "cron",
    timezone: zone,
    ...(kept.rule ?? frequencyRule(frequency, roundUp(wall, SECOND))),
    ...bounds,
  });
  if (!runAt) return repeat(roundDown(toWall(now, zone), MINUTE));
  if (runAt.form === "timeOfDay") return repeat((kept.day ?? roundDown(toWall(now, zone), DAY)) + runAt.value);
  const firstAt = kept.runAt ?? dueSecondOf(runAt, "run_at", now, zone, days);
  // A wall time is repeated as it was written, even if a gap shifts its first run.
  return { ...repeat(runAt.form === "wall" || runAt.form === "date" ? runAt.value : toWall(firstAt, zone)), firstAt };
}

function buildBounds(choice: Choice, timezone: string | null, now: number, days: Days, kept: Kept): Bounds {
  const startAt = choice.startAt && (kept.startAt ?? dueSecondOf(choice.startAt, "start_at", now, timezone, days));
  const endAt = kept.endAt ?? (choice.endAt && lastSecondOf(choice.endAt, now, timezone, days));
  if (startAt !== null && endAt !== null && endAt < startAt) {
    const reason = `${showTime(endAt, timezone)} is before start_at, ${showTime(startAt, timezone)}. Give a later end.`;
    throw new TicklessError("invalid_time", reason, "end_at");
  }
  return { startAt, endAt };
}

function lastSecondOf(end: Moment, now: number, timezone: string | null, days: Days): number {
  // Rounded up as the anchor of `every` is, so that every 10m with an end of 1h fires six times.
  if (end.form === "delay") return dueSecondOf(end, "end_at", now, timezone, days);
  if (end.form === "date" && timezone) return Math.min(fromWall(end.value + DAY, timezone) - SECOND, LAST_INSTANT);
  return roundDown(instantOf(end, "end_at", now, timezone), SECOND);
}

export function refuseIfOver(calendar: Calendar, { pattern }: Choice, now: number): void {
  const show = (instant: number): string => showTime(instant, calendar.timezone);
  if (calendar.kind === "once" && firingOf(calendar, calendar.at) === null) {
    const reason = `${show(calendar.at)} is on a day off, so it would never fire. Set on_day_off to next or previous.`;
    throw new TicklessError("invalid_time", reason, "run_at");
  }
  if (nextOccurrence(calendar, now) !== null) return;
  const present = `It is now ${show(now)}.`;
  if (calendar.kind === "once") {
    const moved = calendar.askedAt === undefined ? "" : `, to which ${show(calendar.askedAt)} is moved,`;
    const reason = `${show(calendar.at)}${moved} is in the past. ${present} Give a later time, or a delay like 30m.`;
    throw new TicklessError("time_in_past", reason, "run_at");
  }
  const endless = nextOccurrence({ ...calendar, endAt: null }, now);
  if (endless !== null && calendar.endAt !== null) {
    const past = calendar.endAt <= now;
    const cause = past ? "is in the past" : `comes before the next occurrence, ${show(endless)}`;
    const reason = `${show(calendar.endAt)} ${cause}, so nothing would fire. ${present} Give a later end.`;
    throw new TicklessError(past ? "time_in_past" : "invalid_time", reason, "end_at");
  }
  if (isRestricted(calendar)) refuseIfAllDropped(calendar, now);
  if (calendar.kind === "rrule" && nextOccurrence({ ...calendar, startAt: null, endAt: null }, now) === null) {
    const reason = `never fires again: its UNTIL, COUNT or EXDATE leaves no occurrence ahead. ${present}`;
    throw new TicklessError("time_in_past", reason, "rrule");
  }
  if (pattern.kind === "cron" && nextOccurrence({ ...calendar, startAt: null, endAt: null }, now) === null) {
    const reason = `${quote(pattern.cron)} never fires again: its years hold no later match. ${present} Give a later year.`;
    throw new TicklessError("invalid_cron", reason, pattern.field);
  }
  const field = calendar.startAt === null ? "run_at" : "start_at";
  throw new TicklessError("invalid_time", "comes after the last occurrence. Give an earlier time.", field);
}

function refuseIfAllDropped({ hours, ...withoutHours }: Calendar, now: number): void {
  if (hours && nextOccurrence(withoutHours, now) !== null) {
    const reason = "holds none of this timing's occurrences, so nothing would fire. Change the hours or the timing.";
    throw new TicklessError("invalid_time", reason, "allowed_hours");
  }
  if (nextOccurrence({ ...withoutHours, calendarId: undefined, workingDays: undefined }, now) === null) return;
  const reason =
    "has a day off on every occurrence of this timing, so nothing would fire. Change on_day_off or the timing.";
  throw new TicklessError("invalid_time", reason, "calendar_id");
}

export function showTime(instant: number, timezone: string | null): string {
  const utc = new Date(roundDown(instant, SECOND)).toISOString().replace(".000", "");
  return timezone && timezone !== "UTC" ? `${utc} (${formatInZone(instant, timezone)} in ${timezone})` : utc;
}
