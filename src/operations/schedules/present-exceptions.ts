import {
  type Exceptions,
  isReadable,
  movesOf,
  nextUnskipped,
  skipsOf,
  snoozedRun,
  spanOfName,
  unlessOverBudget,
} from "../../calendar/index.js";
import type { ExceptionFields } from "../../contract/timing.js";
import { iso } from "../../core/time.js";
import type { ExceptionColumns } from "../../store/schedules/exceptions.js";
import type { ScheduleState } from "../../store/schedules/read.js";

interface Row extends Exceptions, ExceptionColumns {
  state: ScheduleState;
  next_run_at: number | null;
  next_occurrence: number | null;
  last_occurrence: number | null;
}

type Changes = Pick<ExceptionFields, "skips" | "moves">;

/** What skips, moves, a snooze and a pause add to a schedule. `next_run_at` becomes the next run that will be sent. */
export function presentExceptions(row: Row): ExceptionFields & { next_run_at: string | null } {
  const hasChanges = row.skips !== null || row.calendar.exceptions !== undefined;
  // A costly or unreadable rule must not fail a list (P10). It shows its skips as they were stored.
  const changes = hasChanges && isReadable(row.calendar) ? unlessOverBudget(() => changesAhead(row)) : undefined;
  return {
    next_run_at: row.state === "paused" ? null : iso(snoozedRun(row) ?? nextRunAt(row, hasChanges)),
    ...(changes ?? { skips: row.skips ?? [], moves: [] }),
    snoozed_until: iso(row.snoozed_until),
    paused_until: iso(row.paused_until),
    pause_reason: row.pause_reason,
    paused_in_bulk: row.paused_in_bulk,
  };
}

function changesAhead(row: Row): Changes {
  const { calendar, state } = row;
  const reached = Math.min(row.next_occurrence ?? (row.last_occurrence ?? 0) + 1, row.snoozed_until ?? Infinity);
  const skips = skipsOf(row).flatMap(({ name }) => (spanOfName(calendar, name)[1] >= reached ? name : []));
  const moves = state === "active" || state === "paused" ? movesOf(calendar).moves : [];
  return {
    skips: [...new Set(skips)],
    moves: moves.filter(({ to }) => to >= reached).map(({ from, to }) => ({ from: iso(from), to: iso(to) })),
  };
}

function nextRunAt(row: Row, hasChanges: boolean): number | null {
  const { next_run_at, next_occurrence, snoozed_until } = row;
  // A run that a holiday has dropped stays planned if no other follows it.
  const mayNotBeSent = hasChanges || snoozed_until !== null || row.calendar.calendarId !== undefined;
  if (next_run_at === null || next_occurrence === null || !mayNotBeSent || !isReadable(row.calendar))
    return next_run_at;
  const next = unlessOverBudget(() => nextUnskipped(row, next_occurrence - 1));
  // A costly rule shows when the engine will next look at it.
  if (next === undefined) return next_run_at;
  const jitter = next_run_at - next_occurrence;
  return next === null ? null : next + jitter;
}
