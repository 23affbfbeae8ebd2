import { TicklessError } from "../../contract/errors.js";
import { isSameJson as same } from "../../core/json.js";
import { ruleOf } from "../cron/rule.js";
import { firstWallMatch } from "../cron/wall.js";
import { isReadable } from "../pattern.js";
import type { KeptStart } from "../rrule/build.js";
import { followsRealTime } from "../times-of-day.js";
import type { Calendar, CronCalendar, Floor, ResolveOptions, RruleCalendar, TimesOfDay, Timing } from "../types.js";
import { DAY, dateOf, roundDown } from "../units.js";
import { toWall } from "../zones/time.js";
import { type Choice, canFollowWorkingDays, readChoice } from "./choice.js";
import type { Moment } from "./moment.js";
import {
  buildCalendar,
  defaultZone,
  type Kept,
  refuseIfOver,
  refusingCostly,
  rehearse,
  resolveCalendar,
} from "./resolve.js";

interface Previous {
  timing: Timing;
  calendar: Calendar;
  /** The latest occurrence that has fallen due, not the one still to come. */
  lastOccurrence: number | null;
}

/**
 * The calendar after an edit; `timing` is the complete new timing. What the edit left alone keeps its meaning,
 * so sending back `run_at: "30m"` does not push the run away. If nothing changed, the result is `previous.calendar`.
 */
export function reviseCalendar(previous: Previous, timing: Timing, options: ResolveOptions): Calendar {
  const old = previous.calendar;
  const workingDays = old.workingDays ? [...(options.workingDays ?? []), old.workingDays] : options.workingDays;
  // P10: an edit is the way to mend a calendar that cannot be read.
  if (!isReadable(old)) return resolveCalendar(timing, { ...options, workingDays });
  const before = readChoice(previous.timing);
  const choice = readChoice(timing);
  const followed = old.followsWorkingDays ?? false;
  const keepsReading = !canFollowWorkingDays(choice) || (options.followsWorkingDays ?? followed) === followed;
  if (keepsReading && same(before, choice)) return old;
  const reviseAs = (followsWorkingDays: boolean | undefined): Calendar =>
    refusingCostly(choice, () => revise(previous, before, choice, { ...options, workingDays, followsWorkingDays }));
  // A timing that is only spelled in another way, or that leaves its zone to the default, keeps its stored reading too.
  if (keepsReading && !followed && canFollowWorkingDays(before) && unlessRefused(() => reviseAs(false)) === old)
    return old;
  return reviseAs(options.followsWorkingDays);
}

function unlessRefused(read: () => Calendar): Calendar | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof TicklessError) return undefined;
    throw error;
  }
}

function revise(previous: Previous, before: Choice, choice: Choice, options: ResolveOptions): Calendar {
  const old = previous.calendar;
  // A zone that came from the default stays, even if the deployment's default has changed since.
  const timezone = choice.timezone ?? (before.timezone ? null : old.timezone) ?? defaultZone(options);
  const kept = keptValues(previous, before, choice, timezone);
  let calendar = buildCalendar(choice, timezone, options, kept);
  if (old.spent && same(before.pattern, choice.pattern)) calendar = { ...calendar, spent: old.spent };
  if (calendar.kind === "once" && old.kind === "once" && hasFired(previous) && kept.runAt !== undefined) {
    const { askedAt: _, ...unmoved } = calendar;
    calendar = { ...unmoved, at: old.at, ...(old.askedAt !== undefined && { askedAt: old.askedAt }) };
  }
  if (isWallRule(calendar) && isWallRule(old) && same(wallRuleOf(calendar), wallRuleOf(old))) {
    const floor = floorAfter(old, calendar.timezone, previous.lastOccurrence);
    if (same({ ...calendar, cron: "" }, { ...old, cron: "", floor: undefined })) return old;
    if (floor) calendar = { ...calendar, floor };
  }
  if (same(calendar, old)) return old;

  const sameOneOff = calendar.kind === "once" && old.kind === "once" && calendar.at === old.at;
  if (!options.allowPast && !sameOneOff) refuseIfOver(calendar, choice, options.now);
  rehearse(calendar, options.now);
  return calendar;
}

/** Whether an edit keeps a rule's wall times and gives them another zone. A rule for all 24 hours only keeps its beat. */
export function movesWallTimes(old: Calendar, edited: Calendar): boolean {
  if (!isWallRule(old) || !isWallRule(edited) || old.timezone === edited.timezone) return false;
  return isReadable(edited) && same(wallRuleOf(old), wallRuleOf(edited)) && !followsRealTime(wallRuleOf(old));
}

function keptValues(previous: Previous, before: Choice, choice: Choice, timezone: string | null): Kept {
  const old = previous.calendar;
  // A wall time moves with its zone. A delay or an instant does not.
  const stays = (was: Moment | null, is: Moment | null): boolean =>
    is !== null && same(was, is) && (timezone === old.timezone || is.form === "delay" || is.form === "instant");
  const [oldRunAt, runAt] = [runAtOf(before), runAtOf(choice)];
  const kept: Kept = {};

  if (old.kind === "once") {
    const isSpent = hasFired(previous) && same(before.pattern, choice.pattern);
    return stays(oldRunAt, runAt) || isSpent ? { runAt: old.askedAt ?? old.at, counted: old.counted } : {};
  }
  if (stays(before.startAt, choice.startAt)) kept.startAt = old.startAt;
  if (stays(before.endAt, choice.endAt)) kept.endAt = old.endAt;
  if (old.kind === "rrule") return { ...kept, ...keptStart(old, before, choice, timezone) };
  if (old.kind === "every") {
    if (same(before.pattern, choice.pattern) && !before.startAt) kept.firstAt = old.firstAt;
    return kept;
  }
  if (stays(oldRunAt, runAt)) kept.runAt = old.firstAt;
  // The hour of an instant depends on the zone, so that rule is worked out again.
  if (same(before.pattern, choice.pattern) && (timezone === old.timezone || runAt?.form !== "instant")) {
    kept.rule = old.clampDay ? { cron: old.cron, clampDay: true } : { cron: old.cron };
  }
  // Moving a weekly or monthly run to another time of day must not move it to the day of the edit.
  if (same({ ...before.pattern, runAt }, choice.pattern)) kept.day = roundDown(firstWallMatch(ruleOf(old), 0), DAY);
  return kept;
}

/** A start that was worked out from the present stays, so that an edit neither shifts the beat nor restarts COUNT. */
function keptStart(old: RruleCalendar, before: Choice, choice: Choice, timezone: string | null): KeptStart {
  if (before.pattern.kind !== "rrule" || choice.pattern.kind !== "rrule") return {};
  const [was, is] = [before.pattern.recurrence, choice.pattern.recurrence];
  if (was.start || is.start) return {};
  const isSameStart = same(before.startAt, choice.startAt);
  if (choice.startAt && choice.startAt.form !== "timeOfDay") {
    return isSameStart && choice.startAt.form === "delay" && timezone === old.timezone ? { start: old.rule.start } : {};
  }
  const ignoringEnd = { count: 0, until: 0 };
  if (isSameStart && same({ ...was.parts, ...ignoringEnd }, { ...is.parts, ...ignoringEnd }))
    return { start: old.rule.start };
  const ignoringTime = { ...ignoringEnd, hours: 0, minutes: 0, seconds: 0 };
  const isSameDays = same({ ...was.parts, ...ignoringTime }, { ...is.parts, ...ignoringTime });
  return isSameDays ? { startDate: dateOf(old.rule.start) } : {};
}

function hasFired({ calendar, lastOccurrence }: Previous): boolean {
  return calendar.kind === "once" && lastOccurrence !== null && lastOccurrence >= calendar.at;
}

function isWallRule(calendar: Calendar): calendar is CronCalendar | RruleCalendar {
  return calendar.kind === "cron" || calendar.kind === "rrule";
}

function wallRuleOf(calendar: CronCalendar | RruleCalendar): TimesOfDay {
  return calendar.kind === "cron" ? ruleOf(calendar) : calendar.rule;
}

function runAtOf({ pattern }: Choice): Moment | null {
  return "runAt" in pattern ? pattern.runAt : null;
}

/** Keeps a rule that moves west from firing again at a wall time that it has already served. */
function floorAfter(
  old: CronCalendar | RruleCalendar,
  timezone: string,
  lastOccurrence: number | null,
): Floor | undefined {
  if (timezone === old.timezone || lastOccurrence === null || followsRealTime(wallRuleOf(old))) return old.floor;
  // With no fire since the last change of zone, `old.timezone` is not the zone in which that occurrence fired.
  if (old.floor && old.floor.occurrence >= lastOccurrence) return old.floor;
  return { occurrence: lastOccurrence, wall: toWall(lastOccurrence, old.timezone) };
}
