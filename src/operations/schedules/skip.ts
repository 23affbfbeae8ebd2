import {
  dateNameOf,
  type Exception,
  firesMoreThanDaily,
  isSkipped,
  movesOf,
  moveTo,
  namesOfDate,
  namesOfOccurrence,
  occurrencesBetween,
  ownExceptionsOf,
  type Skip as PlacedSkip,
  SNOOZE,
  skipsOf,
  snoozedRun,
  spanOfName,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Skip, Undo } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import { isSameJson } from "../../core/json.js";
import { iso } from "../../core/time.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import type { Call } from "../caller.js";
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
import type { ScheduleRef } from "./read.js";
import { hasReadableTiming } from "./timing.js";

export function skipSchedule(call: Call, ref: ScheduleRef, { at }: Skip): Promise<Schedule> {
  return changeRuns(call, ref, "skip", (current, now) => {
    refuseEnded(current, "has no run to skip");
    if (!hasReadableTiming(current)) throw unreadableTiming("skipped");
    const { run, added } = findSkip(current, at ? readNamed(current, at, now) : undefined, now);
    if (added.length === 0) return NO_CHANGE;
    const changed = withExceptions(current, replacing(ownExceptionsOf(current), added), now);
    refuseTooMany(changed, now);
    return { statements: [storeExceptions(current, changed, [run], now)] };
  });
}

/** The exceptions that a skip adds, and the first run that it covers. */
function findSkip(current: ScheduleRow, named: Named | undefined, now: number): { run: number; added: Exception[] } {
  const { calendar, snoozed_until } = current;
  const snooze = snoozedRun(current);
  if (snoozed_until !== null && (named ? !named.date && named.first === snoozed_until : snooze !== null)) {
    const ofSnooze: Exception = { of: [SNOOZE], skipped: true, listedAs: iso(snoozed_until) };
    return { run: snoozed_until, added: snooze === null ? [] : [ofSnooze] };
  }
  const run = named ? requireOccurrence(current, named, now) : nextRun(current, now, "skip");
  if (named?.date && calendar.kind !== "once") return { run, added: skipsOfDate(current, named, named.date, run) };
  if (isSkipped(current, run)) return { run, added: [] };
  const move = moveTo(calendar, run);
  if (move) return { run, added: [skippedMove(move.exception)] };
  // A rule that fires at most daily is skipped for the date, so that the skip outlasts any change of its time.
  const holdsForDate = calendar.kind !== "once" && !firesMoreThanDaily(calendar);
  const of = holdsForDate ? namesOfDate(calendar, dateNameOf(calendar, run)) : namesOfOccurrence(calendar, run);
  return { run, added: [{ of, skipped: true }] };
}

/** A skipped date takes the runs that have been moved to it too. */
function skipsOfDate(current: ScheduleRow, named: Named, date: string, first: number): Exception[] {
  const { calendar } = current;
  const moved = movesOf(calendar).moves.filter(({ to }) => to >= first && covers(named, to));
  const hasUsual = occurrencesBetween(calendar, first - 1, named.last, moved.length + 1).length > moved.length;
  const isNew = hasUsual && !skipsOf(current).some(({ name }) => name === date);
  return [
    ...(isNew ? [{ of: namesOfDate(calendar, date), skipped: true as const }] : []),
    ...moved.flatMap(({ exception }) => (exception.skipped ? [] : skippedMove(exception))),
  ];
}

function skippedMove({ fromRule: _, ...move }: Exception): Exception {
  return { ...move, skipped: true };
}

function replacing(own: Exception[], added: Exception[]): Exception[] {
  return [...own.filter(({ of }) => !added.some((other) => isSameJson(other.of, of))), ...added];
}

/** Takes back the skip that `at` names, or every skip ahead. */
export function unskipSchedule(call: Call, ref: ScheduleRef, { at }: Undo): Promise<Schedule> {
  return changeRuns(call, ref, "unskip", (current, now) => {
    refuseEnded(current, "has no skip to undo");
    if (!hasReadableTiming(current)) throw unreadableTiming("changed");
    const reached = lastReached(current, now);
    const ahead = skipsOf(current).filter(({ name }) => spanOfName(current.calendar, name)[1] > reached);
    const undone = at
      ? skipsNamed(current, ahead, readNamed(current, at, now), now)
      : ahead.filter(({ exception }) => !exception.fromRule);
    if (undone.some(({ exception }) => exception.fromRule)) throw partOfRule("skip");
    if (undone.length === 0) return NO_CHANGE;
    const own = ownExceptionsOf(current).flatMap((exception) =>
      undone.some((skip) => isSameJson(skip.exception, exception)) ? withoutSkip(current, exception) : exception,
    );
    // The first run that each skip still covers must not have been recorded as skipped meanwhile (P9).
    const runs = undone.flatMap(({ name }) => {
      const [first, last] = spanOfName(current.calendar, name);
      return first === last ? first : occurrencesBetween(current.calendar, Math.max(first - 1, reached), last, 1);
    });
    if (runs.length === 0) return at ? refuseOver(current, readNamed(current, at, now), now) : NO_CHANGE;
    return { statements: [storeExceptions(current, withExceptions(current, own, now), runs, now)] };
  });
}

function skipsNamed(current: ScheduleRow, ahead: PlacedSkip[], named: Named, now: number): PlacedSkip[] {
  const { calendar, snoozed_until } = current;
  const spanOf = ({ name }: PlacedSkip): [number, number] => spanOfName(calendar, name);
  // The date that a skip was made for still finds it after a holiday has shifted its occurrence.
  const isNamed = (skip: PlacedSkip): boolean =>
    spanOf(skip).every((end) => covers(named, end)) || skip.exception.of.includes(named.date ?? iso(named.first));
  const exact = ahead.filter(isNamed);
  if (exact.length > 0 && named.date) return exact;
  if (named.first === snoozed_until) return exact;
  const run = exact.length > 0 ? named.first : requireOccurrence(current, named, now);
  const ofDate = moveTo(calendar, run) ? [] : ahead.filter(({ name }) => name === dateNameOf(calendar, run));
  if (ofDate[0] && firesMoreThanDaily(calendar)) {
    const reason = `falls on ${ofDate[0].name}, which is skipped as a whole. Give that date to bring back all its runs.`;
    throw new TicklessError("invalid_time", reason, "at");
  }
  return [...exact, ...ofDate];
}

/** A date can be ahead when all its runs are over. */
function refuseOver(current: ScheduleRow, named: Named, now: number): typeof NO_CHANGE {
  requireOccurrence(current, named, now);
  return NO_CHANGE;
}

/** A moved run stays moved. If the rule moves it there anyway, nothing of the caller's is left. */
function withoutSkip({ calendar }: ScheduleRow, { skipped: _, ...move }: Exception): Exception[] {
  const isOfRule = calendar.exceptions?.some(
    ({ of, to, fromRule }) => fromRule && to === move.to && isSameJson(of, move.of),
  );
  return move.to === undefined || isOfRule ? [] : [move];
}
