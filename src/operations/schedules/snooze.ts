import {
  countOccurrences,
  countUnskipped,
  nextOccurrence,
  nextToPlan,
  nextUnskipped,
  ownExceptionsOf,
  SNOOZE,
  showTime,
  snoozedRun,
  unlessOverBudget,
} from "../../calendar/index.js";
import type { Snooze } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import type { Warning } from "../../contract/warnings.js";
import * as store from "../../store/schedules/exceptions.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import type { Sql } from "../../store/sql.js";
import type { Call } from "../caller.js";
import { readUntil } from "../read-until.js";
import {
  changeRuns,
  hasOccurrencesLeft,
  lastReached,
  NO_CHANGE,
  storeExceptions,
  withExceptions,
  wrongState,
} from "./change-exceptions.js";
import { requireFreeKey, requireRunnable } from "./checks.js";
import { runsLeft } from "./preview.js";
import { guardScheduleCount } from "./quota.js";
import type { ScheduleRef } from "./read.js";
import { guardRunInterval } from "./run-quota.js";
import { refuseSnoozeOfSequence } from "./sequences.js";
import { hasReadableTiming } from "./timing.js";

export function snoozeSchedule(call: Call, ref: ScheduleRef, input: Snooze): Promise<Schedule> {
  // A dry run under an Idempotency-Key must not use the key up, or the real call would be taken for a repeat.
  const caller = input.dry_run ? { ...call, idempotency: undefined } : call;
  return changeRuns(caller, ref, "snooze", async (current, now) => {
    const isRefused = current.state === "paused" ? !input.keep_paused : current.state === "cancelled";
    if (isRefused) throw wrongState(current, "cannot be snoozed");
    refuseSnoozeOfSequence(current);
    await requireRunnable(call, current);
    const until = readUntil(call, input.until, current.calendar, now);
    const reopens = current.state === "completed" || current.state === "failed";
    if (reopens) await requireFreeKey(call, current);
    const guards = [
      ...(await guardScheduleCount(call, reopens ? 1 : 0)),
      ...(await guardRunInterval(call, current.id, until)),
    ];
    const warnings = unlessOverBudget(() => snoozeWarnings(current, until, now));
    if (input.dry_run) return { ...NO_CHANGE, warnings };
    const statements = [...guards, store.snoozeSchedule(now, current, until), ...endSkipOfSnooze(current, now)];
    return { statements, warnings };
  });
}

/** Withdraws a snooze whose run has not begun. The occurrences ahead that it stood in for are sent again. */
export function unsnoozeSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return changeRuns(call, ref, "unsnooze", (current, now) => {
    if (current.snoozed_until === null) return NO_CHANGE;
    const passed = hasReadableTiming(current) ? passedDuringSnooze(current, current.snoozed_until, now) : null;
    const statements = [store.unsnoozeSchedule(now, current, passed), ...endSkipOfSnooze(current, now)];
    const after = lastReached(current, now);
    const isOver =
      !hasOccurrencesLeft(current) || unlessOverBudget(() => nextOccurrence(current.calendar, after)) === null;
    const detail = "The snooze was all that the schedule had left, so it has ended. Snooze it again for another run.";
    return { statements, warnings: isOver && current.state === "active" ? [{ code: "no_run_left", detail }] : [] };
  });
}

/**
 * Follows the write of a snooze, which has raised the revision. A skip of the earlier snooze's run ends with it, and
 * a skip that release 2 stored must not be taken for a skip of the new one.
 */
function endSkipOfSnooze(current: ScheduleRow, now: number): Sql[] {
  if (current.skips === null || !hasReadableTiming(current)) return [];
  const own = ownExceptionsOf(current).filter(({ of }) => of[0] !== SNOOZE);
  const written = { ...current, revision: current.revision + 1 };
  return [storeExceptions(written, withExceptions(current, own, now), [], now)];
}

/** The engine records a frequent schedule's replaced occurrences only when the snooze ends, so the undo does it now. */
function passedDuringSnooze(current: ScheduleRow, until: number, now: number): store.PassedOccurrences | null {
  const { calendar, next_occurrence: first } = current;
  if (first === null || first > Math.min(lastReached(current, now), until)) return null;
  const { count, last } = countOccurrences(calendar, first, Math.min(now, until));
  return { first, last: last ?? first, count: count + 1, next: nextToPlan(calendar, last ?? first) };
}

/** People expect a snooze to put off one run. This says when it would add a run, or swallow several. */
function snoozeWarnings(current: ScheduleRow, until: number, now: number): Warning[] {
  if (current.state === "paused" || !hasReadableTiming(current)) return [];
  const { calendar, last_execution: last, next_occurrence } = current;
  const show = (instant: number): string => showTime(instant, calendar.timezone);
  const after = Math.min(lastReached(current, now), last?.attempt ? Infinity : (next_occurrence ?? Infinity) - 1);
  const left = next_occurrence === null ? 0 : runsLeft(current, current);
  const isUnderWay = last !== null && last.trigger === "schedule" && last.status === "pending";
  const waiting = Number(snoozedRun(current) !== null || (isUnderWay && last.scheduled_for !== next_occurrence));
  const replaced = waiting + Math.min(countUnskipped(current, after, until), left);
  if (replaced > 1) {
    const detail = `The snooze stands in for ${replaced} runs, so only one is sent, at ${show(until)}. To put off one run and keep the others, move it instead.`;
    return [{ code: "snooze_replaces_several", detail }];
  }
  if (replaced === 1) return [];
  const next = left > 0 ? nextUnskipped(current, until) : null;
  const rest = next === null ? "" : ` The run at ${show(next)} is sent as well. To put that one off, move it instead.`;
  const detail = `No run is due by ${show(until)}, so the snooze adds one.${rest}`;
  return [{ code: "snooze_replaces_none", detail }];
}
