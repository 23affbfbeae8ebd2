/** What skips, moves, snoozes and their undoing share: finding the run that is meant, and writing the change. */

import {
  type Exception,
  type Exceptions,
  isReadable,
  movesOf,
  nextToPlan,
  nextUnskipped,
  rewriteExceptions,
  skipsOf,
  spanOfName,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { EventAction } from "../../contract/events.js";
import type { Schedule } from "../../contract/schedules.js";
import { type Warning, withWarnings } from "../../contract/warnings.js";
import { isSameJson } from "../../core/json.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { expectWorkingDays, shareWorkingDays } from "../../store/calendars/working-days.js";
import { untilFresh } from "../../store/database.js";
import { recordScheduleEvent } from "../../store/events.js";
import * as store from "../../store/schedules/exceptions.js";
import { type ScheduleRow, selectSchedules } from "../../store/schedules/read.js";
import { type Sql, sql } from "../../store/sql.js";
import { authorize, type Call } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { SCHEDULE } from "../repeats.js";
import { presentSchedule } from "./present.js";
import { loadSchedule, type ScheduleRef } from "./read.js";

const MOST_AHEAD = 100;

export interface PlannedChange {
  /** Each may return, in `due`, times at which it made something due. Without any, nothing is written. */
  statements: Sql[];
  warnings?: Warning[];
}

export const NO_CHANGE: PlannedChange = { statements: [] };

/** Reads a schedule, plans, and writes, until nothing came in between. */
export function changeRuns(
  call: Call,
  ref: ScheduleRef,
  action: EventAction,
  plan: (current: ScheduleRow, now: number) => PlannedChange | Promise<PlannedChange>,
): Promise<Schedule> {
  const scope = authorize(call, "schedules:write");
  const attempt = async (): Promise<Schedule> => {
    const current = await loadSchedule(call, scope, ref);
    const now = call.clock.now();
    const { statements, warnings } = await plan(current, now);
    if (statements.length === 0) return withWarnings(presentSchedule(current), warnings);
    const { rows } = await writeAndWake(call.wakeups, async () => {
      const results = await recording(call, { schedules: [{ id: current.id, warnings }] }).batch([
        ...expectWorkingDays([current.calendar]),
        ...statements,
        recordScheduleEvent(now, current.id, action, originOf(call)),
        selectSchedules(now, sql`s.id = ${current.id}`),
      ]);
      const due = results.flatMap(([row]) => (row?.due as number[] | undefined) ?? []);
      return { due, rows: results.at(-1) as unknown as ScheduleRow[] };
    });
    const { workingDays } = current.calendar;
    const [row] = shareWorkingDays(rows, workingDays ? [workingDays] : []);
    return withWarnings(presentSchedule(row as ScheduleRow), warnings);
  };
  return once(call, SCHEDULE, () => untilFresh(attempt));
}

/** The schedule's exceptions once `own` are those of its callers. */
export function withExceptions(current: ScheduleRow, own: Exception[], now: number): Exceptions {
  // An engine that is behind has yet to reach some exceptions whose time has passed.
  const reached = Math.min(current.next_occurrence ?? now, now);
  return rewriteExceptions(current, own, reached);
}

/** Refuses a further skip or move if the schedule would have too many, since every claim of it carries them. */
export function refuseTooMany(changed: Exceptions, now: number): void {
  const skips = skipsOf(changed).filter(({ name }) => spanOfName(changed.calendar, name)[1] > now);
  const moves = movesOf(changed.calendar).moves.filter(({ from, to }) => Math.max(from, to) > now);
  const count = (list: { exception: Exception }[]): number =>
    list.filter(({ exception }) => !exception.fromRule).length;
  if (count(skips) > MOST_AHEAD) {
    throw new TicklessError(
      "invalid_input",
      `The schedule has ${MOST_AHEAD} skips ahead. Pause it, or use calendar_id.`,
    );
  }
  if (count(moves) > MOST_AHEAD) {
    throw new TicklessError("invalid_input", `The schedule has ${MOST_AHEAD} moves ahead. Change its timing instead.`);
  }
}

/** The write of changed exceptions. `runs` are the times of the runs that must not have begun. */
export function storeExceptions(current: ScheduleRow, changed: Exceptions, runs: number[], now: number): Sql {
  return store.changeExceptions(now, current, changed, runs, nextAfterMove(current, changed, now));
}

function nextAfterMove(current: ScheduleRow, { calendar }: Exceptions, now: number): store.NextAfterMove | null {
  const planned = current.next_occurrence;
  const times = ({ moves }: ReturnType<typeof movesOf>): number[][] => moves.map(({ from, to }) => [from, to]);
  if (planned === null || isSameJson(times(movesOf(calendar)), times(movesOf(current.calendar)))) return null;
  const reached = lastReached(current, now);
  if (planned <= reached) return { planned, replaces: false, occurrence: nextToPlan(calendar, planned) };
  const occurrence = nextToPlan(calendar, reached);
  return occurrence === planned
    ? { planned, replaces: false, occurrence: nextToPlan(calendar, planned) }
    : { planned, replaces: true, occurrence };
}

/** Occurrences after this instant can still be changed. One that only its jitter holds back is among them. */
export function lastReached({ next_occurrence, next_run_at, last_occurrence }: ScheduleRow, now: number): number {
  if (next_occurrence !== null && next_occurrence <= now && (next_run_at ?? 0) > now) return next_occurrence - 1;
  return Math.max(now, last_occurrence ?? 0);
}

export function hasOccurrencesLeft({ calendar, state, next_occurrence }: ScheduleRow): boolean {
  return isReadable(calendar) && (state === "paused" || next_occurrence !== null);
}

/** The occurrence that a skip or a move means when it names none. */
export function nextRun(current: ScheduleRow, now: number, verb: "skip" | "move"): number {
  if (current.state === "paused" && current.paused_until === null) throw wrongState(current, "has no next run");
  const after = Math.max(lastReached(current, now), (current.paused_until ?? 0) - 1);
  const next = hasOccurrencesLeft(current) ? nextUnskipped(current, after) : null;
  if (next !== null) return next;
  const last = current.last_execution;
  const remedy =
    verb === "skip"
      ? ` To drop the one that waits, use POST /executions/${last?.id}/cancel.`
      : " To put off the one that waits, snooze the schedule.";
  const reason = `The schedule has no run ahead to ${verb}.${last?.status === "pending" ? remedy : ""}`;
  throw new TicklessError("wrong_state", reason);
}

export function refuseEnded(current: ScheduleRow, consequence: string): void {
  if (current.state !== "active" && current.state !== "paused") throw wrongState(current, consequence);
}

export function wrongState({ state }: ScheduleRow, consequence: string): TicklessError {
  const remedy = state === "paused" ? "Resume it first." : "Create a new one.";
  return new TicklessError("wrong_state", `The schedule is ${state}, so it ${consequence}. ${remedy}`);
}
