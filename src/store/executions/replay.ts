// Runs that a caller asks for: manual runs, backfills and retries.
import type { Database } from "../database.js";
import { type Origin, recordExecutionEvents, recordScheduleEvent } from "../events.js";
import { FUNCTIONS } from "../function-set.js";
import type { ScheduleRow } from "../schedules/read.js";
import { at, type Sql, sql } from "../sql.js";
import { selectExecutionsById } from "./read.js";
import type { ExecutionRow } from "./rows.js";
import type { Written } from "./settle.js";

type Requested = Written & { rows: ExecutionRow[] };
type AsRead = Pick<ScheduleRow, "id" | "revision">;

const REQUESTED = sql`current_setting('tickless.requested')::text[]`;

export function triggerSchedule(
  database: Database,
  now: number,
  { id, revision }: AsRead,
  origin: Origin,
  traceparent?: string,
): Promise<Requested> {
  const ids = sql`${FUNCTIONS}.trigger_schedule(${at(now)}, ${id}, ${revision}, ${traceparent ?? null})`;
  return requestRuns(database, now, ids, recordScheduleEvent(now, id, "trigger", origin));
}

export interface MissedRow {
  id: string;
  scheduled_for: number;
  missed_until: number;
  missed_count: number;
}

/** Finds the rows that stand for several missed occurrences, at least one of which may be in this range. */
export function findMissedRuns(database: Database, scheduleId: number, from: number, to: number): Promise<MissedRow[]> {
  const ofSchedule = sql`from tickless.executions where schedule_id = ${scheduleId} and trigger <> 'manual'`;
  return database.query(sql`
    select id, tickless.ms(scheduled_for) as scheduled_for, tickless.ms(missed_until) as missed_until, missed_count
    ${ofSchedule} and missed_count > 1 and missed_until >= ${at(from)} and scheduled_for <= ${at(to)}
      and scheduled_for >= coalesce((select max(scheduled_for) ${ofSchedule}
        and scheduled_for < ${at(from)}), ${at(from)})`);
}

export interface BackfillPlan {
  occurrences: number[];
  /** The first occurrence after `occurrences`. */
  following: number | null;
  /** If a missed row starts before `occurrences` and reaches into them, this is the part of it that stays missed. */
  head?: { id: string; count: number; until: number };
}

export function backfillSchedule(
  database: Database,
  now: number,
  schedule: AsRead,
  { occurrences, following, head }: BackfillPlan,
  origin: Origin,
): Promise<Requested> {
  const ids = sql`${FUNCTIONS}.backfill_schedule(
    ${at(now)}, ${schedule.id}, ${schedule.revision}, ${occurrences}, ${at(following)}, ${JSON.stringify(head ?? {})})`;
  return requestRuns(
    database,
    now,
    ids,
    ...(occurrences.length > 0 ? [recordScheduleEvent(now, schedule.id, "backfill", origin)] : []),
  );
}

export function reopenExecution(database: Database, now: number, id: string, origin: Origin): Promise<Requested> {
  const events = recordExecutionEvents(now, REQUESTED, "retry_execution", origin);
  return requestRuns(database, now, sql`${FUNCTIONS}.retry_executions(${at(now)}, ${[id]})`, events);
}

export async function reopenExecutions(
  database: Database,
  now: number,
  ids: string[],
  origin: Origin,
): Promise<Written & { count: number }> {
  const events = recordExecutionEvents(now, sql`(select ids from reopened)`, "retry_execution", origin);
  const reopened = sql`with reopened as materialized (select ${FUNCTIONS}.retry_executions(${at(now)}, ${ids}) as ids),
    recorded as (${events}) select cardinality(ids) as count from reopened`;
  return { ...(await database.one<{ count: number }>(reopened)), due: [now] };
}

// A statement cannot read the rows that it writes, so a second statement reads them. The ids reach it through a setting
// that lasts until the transaction ends.
async function requestRuns(database: Database, now: number, ids: Sql, ...after: Sql[]): Promise<Requested> {
  const [, rows] = await database.batch<[unknown[], ExecutionRow[]]>([
    sql`select set_config('tickless.requested', ${ids}::text, true) is not null`,
    selectExecutionsById(REQUESTED),
    ...after,
  ]);
  return { rows, due: rows.length > 0 ? [now] : [] };
}
