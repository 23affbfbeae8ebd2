import type { Database } from "../database.js";
import { type Origin, recordScheduleEvent } from "../events.js";
import { FUNCTIONS } from "../function-set.js";
import type { ScheduleRow } from "../schedules/read.js";
import { at, type Sql, sql } from "../sql.js";
import { selectExecutionsById } from "./read.js";
import type { ExecutionRow } from "./rows.js";
import type { Written } from "./settle.js";

type Requested = Written & { rows: ExecutionRow[] };
type AsRead = Pick<ScheduleRow, "id" | "revision">;

export function triggerSchedule(
  database: Database,
  now: number,
  { id, revision }: AsRead,
  origin: Origin,
  traceparent?: string,
): Promise<Requested> {
  const ids = sql`${FUNCTIONS}.trigger_schedule(${at(now)}, ${id}, ${revision}, ${traceparent ?? null})`;
  return request(database, now, ids, recordScheduleEvent(now, id, "trigger", origin));
}

export interface MissedRow {
  id: string;
  scheduled_for: number;
  missed_until: number;
  missed_count: number;
}

/** The rows that stand for several missed occurrences, some of them in this range. */
export function findMissedRuns(database: Database, scheduleId: number, from: number, to: number): Promise<MissedRow[]> {
  const ofSchedule = sql`from tickless.executions where schedule_id = ${scheduleId} and trigger <> 'manual'`;
  return database.query(sql`
    select id, tickless.ms(scheduled_for) as scheduled_for, tickless.ms(missed_until) as missed_until, missed_count
    ${ofSchedule} and missed_count > 1 and missed_until >= ${at(from)} and scheduled_for <= ${at(to)}
      and scheduled_for >= coalesce((select max(scheduled_for) ${ofSchedule} and scheduled_for < ${at(from)}), ${at(from)})`);
}

export interface BackfillPlan {
  occurrences: number[];
  /** The first occurrence after them. */
  following: number | null;
  /** What is left, before them, of a missed row that reaches into them. */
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
  return request(
    database,
    now,
    ids,
    ...(occurrences.length > 0 ? [recordScheduleEvent(now, schedule.id, "backfill", origin)] : []),
  );
}

export function reopenExecution(database: Database, now: number, id: string): Promise<Requested> {
  return request(database, now, sql`${FUNCTIONS}.retry_executions(${at(now)}, ${[id]})`);
}

export async function reopenExecutions(
  database: Database,
  now: number,
  ids: string[],
): Promise<Written & { count: number }> {
  const reopened = sql`select cardinality(${FUNCTIONS}.retry_executions(${at(now)}, ${ids})) as count`;
  return { ...(await database.one<{ count: number }>(reopened)), due: [now] };
}

// A statement cannot see its own writes, so the ids pass to the next one in a setting that ends with the transaction.
async function request(database: Database, now: number, ids: Sql, ...after: Sql[]): Promise<Requested> {
  const [, rows] = await database.batch<[unknown[], ExecutionRow[]]>([
    sql`select set_config('tickless.requested', ${ids}::text, true) is not null`,
    selectExecutionsById(sql`current_setting('tickless.requested')::text[]`),
    ...after,
  ]);
  return { rows, due: rows.length > 0 ? [now] : [] };
}
