import {
  type Calendar,
  countUnskipped,
  DAY,
  dateNameOf,
  dueSecondOf,
  type Exception,
  type Exceptions,
  endOfDelay,
  fromWall,
  isSkipped,
  LAST_INSTANT,
  type Move as Moved,
  movesOf,
  moveTo,
  namesOfOccurrence,
  nextOccurrence,
  occurrencesBetween,
  ownExceptionsOf,
  parseDelay,
  readMoment,
  readWorkingDayCount,
  resolveZone,
  SECOND,
  showTime,
  snoozedRun,
  toWall,
  usualRunOf,
  zoneOf,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Move, Undo } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import type { Warning } from "../../contract/warnings.js";
import { isSameJson } from "../../core/json.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import type { Call } from "../caller.js";
import { readUntil } from "../read-until.js";
import {
  changeRuns,
  lastReached,
  NO_CHANGE,
  nextRun,
  refuseEnded,
  refuseTooMany,
  storeExceptions,
  withExceptions,
} from "./change-exceptions.js";
import { unreadableTiming } from "./checks.js";
import { covers, type Named, partOfRule, readNamed, requireOccurrence } from "./named-runs.js";
import { runsLeft } from "./preview.js";
import type { ScheduleRef } from "./read.js";
import { hasReadableTiming } from "./timing.js";

/** How many seconds are tried when other runs of the schedule have the one that was asked for. */
const SECONDS_TRIED = 10;

export function moveSchedule(call: Call, ref: ScheduleRef, input: Move): Promise<Schedule> {
  return changeRuns(call, ref, "move", (current, now) => {
    if (!input.by === !input.to) {
      throw new TicklessError("invalid_input", 'Give one of by, such as "2h", and to, such as "2031-03-01 11:00".');
    }
    refuseEnded(current, "has no run to move");
    if (!hasReadableTiming(current)) throw unreadableTiming("moved");
    const { calendar } = current;
    const run = findRun(current, input, now);
    const field = input.by ? "by" : "to";
    const wanted = input.by ? shifted(calendar, run, input.by) : readTarget(call, calendar, run, input, now);
    if (wanted === run) return NO_CHANGE;
    const earlier = moveTo(calendar, run);
    const from = earlier?.from ?? run;
    const to = freeSecond(calendar, wanted, run, field);
    const of = earlier?.exception.of ?? namesOfOccurrence(calendar, run);
    const keepsDay = dateNameOf(calendar, to) === dateNameOf(calendar, from) && !isOnDayOff(earlier, calendar);
    const others = ownExceptionsOf(current).filter((exception) => !isSameJson(exception.of, of));
    const isBack =
      to === from && keepsDay && !calendar.exceptions?.some((each) => each.fromRule && each.of[0] === of[0]);
    const move: Exception = { of, to, ...(keepsDay && { keepsDay }) };
    const changed = withExceptions(current, isBack ? others : [...others, move], now);
    refuseTooMany(changed, now);
    refuseUnsent(call, current, changed, to, now, field);
    return { statements: [storeExceptions(current, changed, [run], now)], warnings: besideRun(calendar, wanted, to) };
  });
}

/** Takes back the move that `at` names, or every move whose run is ahead. */
export function unmoveSchedule(call: Call, ref: ScheduleRef, { at }: Undo): Promise<Schedule> {
  return changeRuns(call, ref, "unmove", (current, now) => {
    refuseEnded(current, "has no move to undo");
    if (!hasReadableTiming(current)) throw unreadableTiming("changed");
    const { calendar } = current;
    const named = at ? readNamed(current, at, now) : undefined;
    const undone = named ? movesNamed(current, named, now) : movesAhead(current, now).filter(isOwn);
    if (!undone.every(isOwn)) throw partOfRule("move");
    if (undone.length === 0 && named) requireOccurrence(current, named, now);
    if (undone.length === 0) return NO_CHANGE;
    const own = ownExceptionsOf(current).flatMap((exception): Exception[] => {
      if (!undone.some((move) => move.exception === exception)) return [exception];
      return exception.skipped ? [{ of: exception.of, skipped: true }] : [];
    });
    const changed = withExceptions(current, own, now);
    for (const { from } of undone) {
      if (from <= lastReached(current, now)) {
        const reason = `The run's usual time, ${showTime(from, calendar.timezone)}, has passed. Move it to another time, or skip it.`;
        throw new TicklessError("wrong_state", reason);
      }
      refuseCloserThanQuota(call, changed.calendar, from);
    }
    const runs = undone.map(({ to }) => to);
    return { statements: [storeExceptions(current, changed, runs, now)] };
  });
}

function isOwn({ exception }: Moved): boolean {
  return !exception.fromRule;
}

function movesAhead(current: ScheduleRow, now: number): Moved[] {
  return movesOf(current.calendar).moves.filter(({ to }) => to > lastReached(current, now));
}

/** A moved run answers to its new time, and to its usual one unless another has been moved there. */
function movesNamed(current: ScheduleRow, named: Named, now: number): Moved[] {
  const ahead = movesAhead(current, now);
  const there = ahead.filter(({ to }) => covers(named, to));
  return there.length > 0 ? there : ahead.filter(({ from }) => covers(named, from));
}

/** A holiday has dropped the occurrence since it was moved, so the run must not go back to following it. */
function isOnDayOff(move: Moved | undefined, calendar: Calendar): boolean {
  return move !== undefined && usualRunOf(calendar, move.from) === null;
}

function findRun(current: ScheduleRow, { at, restored }: Move, now: number): number {
  const { calendar, snoozed_until } = current;
  const named = at ? readNamed(current, at, now) : undefined;
  // An import brings back a run that was put off, although its usual time has passed since.
  if (named && restored && named.last <= now && current.last_occurrence === null && isOccurrence(calendar, named.first))
    return named.first;
  const run = named ? runNamed(current, named, now) : (snoozedRun(current) ?? nextRun(current, now, "move"));
  if (snoozed_until !== null && run <= snoozed_until) {
    const reason = `A snooze until ${showTime(snoozed_until, calendar.timezone)} stands in for that run. Snooze it again, or undo the snooze first.`;
    throw new TicklessError("wrong_state", reason);
  }
  if (isSkipped(current, run)) throw new TicklessError("wrong_state", "That run is skipped. Undo the skip first.");
  return run;
}

function isOccurrence(calendar: Calendar, instant: number): boolean {
  return nextOccurrence(calendar, instant - 1, instant) !== null;
}

function runNamed(current: ScheduleRow, named: Named, now: number): number {
  const after = Math.max(named.first - 1, lastReached(current, now));
  const [first, second] = occurrencesBetween(current.calendar, after, named.last, 2);
  if (first !== undefined && second !== undefined) {
    const reason = `${named.date} has several runs. Give the time of one, such as ${showTime(first, current.calendar.timezone)}.`;
    throw new TicklessError("invalid_time", reason, "at");
  }
  if (named.first === current.snoozed_until) return named.first;
  const moved = first === undefined ? movesNamed(current, named, now)[0] : undefined;
  return moved?.to ?? requireOccurrence(current, named, now);
}

/** A leading minus brings the run forward. Days and weeks keep its time on the clock when the clocks change. */
function shifted(calendar: Calendar, run: number, by: string): number {
  const [, minus, length = ""] = /^\s*(-?)(.*)$/s.exec(by) ?? [];
  const zone = zoneOf(calendar);
  if (readWorkingDayCount(length, "by") !== undefined) {
    if (minus) throw new TicklessError("invalid_time", "cannot count working days backward. Give to instead.", "by");
    return endOfDelay(calendar, length, "by", run);
  }
  const delay = Math.ceil(parseDelay(length, "by") / SECOND) * SECOND * (minus ? -1 : 1);
  return delay % DAY === 0 && /[dw]/i.test(length) && !/h|m|sec/i.test(length)
    ? fromWall(toWall(run, zone) + delay, zone)
    : run + delay;
}

/** A bare time of day means the run's own date, and a bare date means the run's own time of day. */
function readTarget(call: Call, calendar: Calendar, run: number, input: Move, now: number): number {
  const to = input.to ?? "";
  const { form, value } = readMoment(to, "to");
  const zone = input.timezone
    ? resolveZone(input.timezone, "timezone")
    : (calendar.timezone ?? call.settings.defaultTimezone);
  if (!zone || form === "delay" || form === "instant") return readUntil(call, to, calendar, now, "to");
  const wall = toWall(run, zone);
  const target = value + { wall: 0, date: wall % DAY, timeOfDay: wall - (wall % DAY) }[form];
  return dueSecondOf({ form: "wall", value: target }, "to", now, zone);
}

/** A schedule has one execution for each second (P2), so two runs in the same second would fire as one. */
function freeSecond(calendar: Calendar, wanted: number, run: number, field: string): number {
  for (let second = wanted; second < wanted + SECONDS_TRIED * SECOND; second += SECOND) {
    if (second === run || !isOccurrence(calendar, second)) return second;
  }
  const reason = "has a run of this schedule in every second. Choose another time, or skip the run.";
  throw new TicklessError("invalid_time", `${showTime(wanted, calendar.timezone)} ${reason}`, field);
}

function besideRun({ timezone }: Calendar, wanted: number, to: number): Warning[] {
  if (wanted === to) return [];
  const detail = `The schedule has another run at ${showTime(wanted, timezone)}. Both will fire, this one at ${showTime(to, timezone)}.`;
  return [{ code: "beside_another_run", detail }];
}

/** P9: a move is refused if the run would not be sent at its new time. */
function refuseUnsent(
  call: Call,
  current: ScheduleRow,
  changed: Exceptions,
  to: number,
  now: number,
  field: string,
): void {
  const show = (instant: number): string => showTime(instant, current.calendar.timezone);
  const refuse = (reason: string, code: "invalid_time" | "time_in_past" = "invalid_time"): never => {
    throw new TicklessError(code, `puts the run at ${show(to)}, which ${reason}`, field);
  };
  const { snoozed_until, paused_until, last_occurrence } = current;
  const reached = lastReached(current, now);
  if (to <= now) refuse(`is in the past. It is now ${show(now)}. Give a later time.`, "time_in_past");
  if (to > LAST_INSTANT) refuse("is after the year 9999. Give an earlier time.");
  if (to <= reached) refuse(`is before a run that is already on record, at ${show(last_occurrence ?? reached)}.`);
  if (to <= (snoozed_until ?? 0)) refuse("its snooze stands in for. Give a later time, or undo the snooze.");
  if (to < (paused_until ?? 0)) refuse("is during its pause. Give a later time, or resume the schedule.");
  const left = runsLeft(current, current);
  if (left !== Infinity && countUnskipped(changed, reached, to) > left) {
    refuse("is after the last run that max_runs allows. Give an earlier time, or raise max_runs.");
  }
  refuseCloserThanQuota(call, changed.calendar, to);
}

/** Without this, a key could get round `min_interval_secs` by moving many runs into one minute. */
function refuseCloserThanQuota({ caller }: Call, calendar: Calendar, run: number): void {
  const { min_interval_secs } = caller.quota;
  if (min_interval_secs === null) return;
  const gap = min_interval_secs * SECOND;
  const near = occurrencesBetween(calendar, run - gap, run + gap - 1, 2).find((other) => other !== run);
  if (near === undefined) return;
  const reason = `That is ${Math.abs(near - run) / SECOND} s from another run, under this key's quota, min_interval_secs (${min_interval_secs}). Space them out.`;
  throw new TicklessError("quota_exceeded", reason);
}
