import { type Choice, readChoice } from "./choice.js";
import { followsRealTime, ruleOf } from "./cron-rule.js";
import { firstWallMatch } from "./cron-wall.js";
import type { Moment } from "./moment.js";
import { buildCalendar, defaultZone, type Kept, refuseIfOver } from "./resolve.js";
import type { Calendar, CronCalendar, ResolveOptions, Timing } from "./types.js";
import { DAY, roundDown } from "./units.js";
import { toWall } from "./zone-time.js";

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
  const before = readChoice(previous.timing);
  const choice = readChoice(timing);
  if (same(before, choice)) return old;

  // A zone that came from the default stays, even if the deployment's default has changed since.
  const timezone = choice.timezone ?? (before.timezone ? null : old.timezone) ?? defaultZone(options);
  let calendar = buildCalendar(choice, timezone, options.now, keptValues(previous, before, choice, timezone));
  if (calendar.kind === "cron" && old.kind === "cron" && same(ruleOf(calendar), ruleOf(old))) {
    const floor = floorAfter(old, calendar.timezone, previous.lastOccurrence);
    const { floor: _, ...unfloored } = old;
    if (same({ ...calendar, cron: old.cron }, unfloored)) return old;
    if (floor) calendar = { ...calendar, floor };
  }
  if (same(calendar, old)) return old;

  const sameOneOff = calendar.kind === "once" && old.kind === "once" && calendar.at === old.at;
  if (!options.allowPast && !sameOneOff) refuseIfOver(calendar, choice, options.now);
  return calendar;
}

function keptValues(previous: Previous, before: Choice, choice: Choice, timezone: string | null): Kept {
  const old = previous.calendar;
  // A wall time moves with its zone. A delay or an instant does not.
  const stays = (was: Moment | null, is: Moment | null): boolean =>
    is !== null && same(was, is) && (timezone === old.timezone || is.form === "delay" || is.form === "instant");
  const [oldRunAt, runAt] = [runAtOf(before), runAtOf(choice)];
  const kept: Kept = {};

  if (old.kind === "once") {
    const fired = previous.lastOccurrence !== null && previous.lastOccurrence >= old.at;
    if (stays(oldRunAt, runAt) || (fired && same(before.pattern, choice.pattern))) kept.runAt = old.at;
    return kept;
  }
  if (stays(before.startAt, choice.startAt)) kept.startAt = old.startAt;
  if (stays(before.endAt, choice.endAt)) kept.endAt = old.endAt;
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

function runAtOf({ pattern }: Choice): Moment | null {
  return "runAt" in pattern ? pattern.runAt : null;
}

/** Keeps a rule that moves west from firing again at a wall time that it has already served. */
function floorAfter(old: CronCalendar, timezone: string, lastOccurrence: number | null): CronCalendar["floor"] {
  if (timezone === old.timezone || lastOccurrence === null || followsRealTime(ruleOf(old))) return old.floor;
  // With no fire since the last change of zone, `old.timezone` is not the zone in which that occurrence fired.
  if (old.floor && old.floor.occurrence >= lastOccurrence) return old.floor;
  return { occurrence: lastOccurrence, wall: toWall(lastOccurrence, old.timezone) };
}

/** Deep equality of JSON values. Postgres returns members in an order of its own. */
function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  return (
    Object.keys(a).length === Object.keys(b).length &&
    Object.entries(a).every(([key, value]) => same(value, Reflect.get(b, key)))
  );
}
