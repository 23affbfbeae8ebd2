import {
  type Exceptions,
  isReadable,
  nextUnskipped,
  snoozedRun,
  spanOfSkip,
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

/** What skips, a snooze and a pause add to a schedule. `next_run_at` becomes the next run that will be sent. */
export function presentExceptions(row: Row): ExceptionFields & { next_run_at: string | null } {
  const reached = Math.min(row.next_occurrence ?? (row.last_occurrence ?? 0) + 1, row.snoozed_until ?? Infinity);
  return {
    next_run_at: row.state === "paused" ? null : iso(snoozedRun(row) ?? nextRunAt(row)),
    skips: skipsFrom(row, reached),
    snoozed_until: iso(row.snoozed_until),
    paused_until: iso(row.paused_until),
    pause_reason: row.pause_reason,
    paused_in_bulk: row.paused_in_bulk,
  };
}

/** The skips that cover something at or after an instant. */
export function skipsFrom({ calendar, skips }: Exceptions, from: number): string[] {
  if (skips === null || !isReadable(calendar)) return skips ?? [];
  return skips.filter((skip) => spanOfSkip(calendar, skip)[1] >= from);
}

function nextRunAt(row: Row): number | null {
  const { next_run_at, next_occurrence, skips, snoozed_until } = row;
  const hasExceptions = skips !== null || snoozed_until !== null;
  if (next_run_at === null || next_occurrence === null || !hasExceptions || !isReadable(row.calendar))
    return next_run_at;
  const next = unlessOverBudget(() => nextUnskipped(row, next_occurrence - 1));
  // A costly rule must not fail a list (P10). It shows when the engine will next look at it.
  if (next === undefined) return next_run_at;
  const jitter = next_run_at - next_occurrence;
  return next === null ? null : next + jitter;
}
