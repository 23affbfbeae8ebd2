/** Skips, moves, snoozes and the ends of pauses. */

import { type Calendar, type Exceptions, type Span, storedCalendar } from "../../calendar/stepping.js";
import { withWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, raw, type Sql, sql } from "../sql.js";

export interface ExceptionColumns extends Omit<Exceptions, "calendar"> {
  paused_until: number | null;
  pause_reason: string | null;
  paused_in_bulk: boolean;
}

/** The time of the snooze of the schedule aliased `s`, or null once the snooze's run has begun. */
export const SNOOZE_AHEAD = raw(`case when s.snooze_execution_id is not null then (
  select tickless.ms(scheduled_for) from tickless.executions
  where id = s.snooze_execution_id and status = 'pending' and attempt = 0) end`);

// The pause's columns are read only while the schedule is paused, because release 1 left them set when it resumed one.
export const EXCEPTION_COLUMNS = sql`s.skips, ${SNOOZE_AHEAD} as snoozed_until,
  case when s.state = 'paused' then tickless.ms(s.paused_until) end as paused_until,
  case when s.state = 'paused' then s.pause_reason end as pause_reason,
  s.state = 'paused' and not s.has_own_pause as paused_in_bulk`;

type Read = { id: number; revision: number };

/** What a change of its moves means for the execution that a schedule points at. */
export interface NextAfterMove {
  /** That execution's occurrence, as it was read. */
  planned: number;
  /** Whether `occurrence` takes its place. Otherwise `occurrence` is the one that follows it. */
  replaces: boolean;
  occurrence: number | null;
}

/** The occurrences from the next execution's on that have passed while a snooze stood in for them. */
export interface PassedOccurrences extends Span {
  /** The occurrence after them. */
  next: number | null;
}

// Each of these statements returns `due`, the times at which it made something due.

export function changeExceptions(
  now: number,
  { id, revision }: Read,
  { calendar, skips }: Exceptions,
  runs: number[],
  next: NextAfterMove | null,
): Sql {
  return sql`select to_json(${FUNCTIONS}.change_exceptions(${at(now)}, ${id}, ${revision},
    ${JSON.stringify(storedCalendar(calendar))}, ${asJson(skips)}, ${runs}::float8[], ${asJson(next)})) as due`;
}

export function snoozeSchedule(now: number, { id, revision }: Read, until: number): Sql {
  return sql`select to_json(${FUNCTIONS}.snooze_schedule(${at(now)}, ${id}, ${revision}, ${at(until)})) as due`;
}

export function unsnoozeSchedule(now: number, { id, revision }: Read, passed: PassedOccurrences | null): Sql {
  return sql`select to_json(${FUNCTIONS}.unsnooze_schedule(${at(now)}, ${id}, ${revision}, ${asJson(passed)})) as due`;
}

/** Finds the spans that a skip or a snooze kept from firing in a range. The first span may start before the range. */
export function findSkippedSpans(
  database: Database,
  scheduleId: number,
  from: number,
  to: number,
): Promise<{ first: number; last: number }[]> {
  const ofSchedule = sql`from tickless.executions where schedule_id = ${scheduleId} and trigger <> 'manual'`;
  return database.query(sql`
    select tickless.ms(scheduled_for) as first, tickless.ms(coalesce(missed_until, scheduled_for)) as last
    ${ofSchedule} and intended and scheduled_for <= ${at(to)}
      and scheduled_for >= coalesce((select max(scheduled_for) ${ofSchedule}
        and scheduled_for < ${at(from)}), ${at(from)})`);
}

export interface EndedPause extends Read {
  calendar: Calendar;
  paused_until: number;
  last_occurrence: number | null;
}

export async function findEndedPauses(database: Database, now: number, count: number): Promise<EndedPause[]> {
  const rows = await database.query<EndedPause>(sql`
    select id::float8, revision, calendar, tickless.ms(paused_until) as paused_until,
      (select tickless.ms(scheduled_for) from tickless.executions where schedule_id = s.id and trigger <> 'manual'
        order by scheduled_for desc limit 1) as last_occurrence
    from tickless.schedules s where s.paused_until <= ${at(now)} and state = 'paused'
    order by s.paused_until limit ${count}`);
  return withWorkingDays(database, rows);
}

/** Removes the end time from these schedules' pauses, so that they stay paused until someone resumes them. */
export function keepPaused(now: number, ids: number[], reason: string): Sql[] {
  return [
    sql`update tickless.schedules set paused_until = null, pause_reason = ${reason}, has_own_pause = true
      where id = any(${ids}::bigint[])`,
    sql`select ${FUNCTIONS}.record_events(${at(now)}, ${ids}, 'pause', ${JSON.stringify({ reason })})`,
  ];
}

function asJson(value: object | null): string | null {
  return value && JSON.stringify(value);
}
