import type { Calendar } from "../../calendar/stepping.js";
import { CONTENT_FIELDS, type ExecutionStatus } from "../../contract/vocabulary.js";
import { type Database, queryWithoutJit } from "../database.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { at, raw, type Sql, sql } from "../sql.js";
import { selectEndedBadly, selectTrouble, type Trouble } from "./outcomes.js";

/** The fields needed to show a schedule's name beside one of its executions. */
export interface ScheduleName {
  id: number;
  label: string | null;
  key: string | null;
  timezone: Calendar["timezone"];
}

export interface FailureRow {
  id: string;
  schedule_id: number;
  schedule: ScheduleName | null;
  workflow_id: string;
  status: ExecutionStatus;
  error: string | null;
  at: number;
  count: number;
}

export interface RecentRunRow {
  schedule_id: number;
  status: ExecutionStatus;
  at: number;
}

export const SCHEDULE_NAME = raw(
  "json_build_object('id', s.id, 'label', s.label, 'key', s.key, 'timezone', s.calendar->>'timezone')",
);

/** Selects the name of an execution's schedule, or null if the schedule has moved out of the caller's scope. */
function nameOfExecution(scope: Scope): Sql {
  return sql`(select ${SCHEDULE_NAME} from tickless.schedules s where s.id = e.schedule_id and ${visible("s", scope)})`;
}

export interface Lately {
  since: number;
  now: number;
  count: number;
}

/** Finds the latest failures, with one row for each schedule, so that a schedule that fails often hides no other. */
export function findLatestFailures(database: Database, scope: Scope, lately: Lately): Promise<FailureRow[]> {
  return queryWithoutJit(
    database,
    sql`
    select e.id, e.schedule_id::float8, ${nameOfExecution(scope)} as schedule, e.workflow_id, e.status,
      left(e.error, 300) as error, tickless.ms(e.finished_at) as at, latest.count::float8
    from (
      select (array_agg(id order by finished_at desc, id desc))[1] as id, sum(runs) as count
      from (${selectEndedBadly(visible("e", scope), lately.since, lately.now)}) ended
      group by schedule_id order by max(finished_at) desc, schedule_id limit ${lately.count}) latest
    join tickless.executions e using (id) order by e.finished_at desc, e.schedule_id`,
  );
}

export function findTrouble(
  database: Database,
  scope: Scope,
  filter: OwnerFilter,
  { since, now, count }: Lately,
): Promise<Trouble[]> {
  return queryWithoutJit(
    database,
    sql`${selectTrouble(visible("e", scope, filter), since, now)} order by ordinal limit ${count}`,
  );
}

/** Finds the last `count` executions of each schedule, oldest first. */
export function findRecentRuns(
  database: Database,
  scope: Scope,
  now: number,
  scheduleIds: number[],
  count: number,
): Promise<RecentRunRow[]> {
  return queryWithoutJit(
    database,
    sql`
    select e.schedule_id::float8, e.status, tickless.ms(e.scheduled_for) as at
    from unnest(${scheduleIds}::bigint[]) wanted(id), lateral (
      select id, schedule_id, status, scheduled_for, workflow_id, tenant_id, workspace_id, user_id
      from tickless.executions where schedule_id = wanted.id and scheduled_for <= ${at(now)}
      order by scheduled_for desc limit ${count}) e
    where ${visible("e", scope)} order by e.scheduled_for, e.id`,
  );
}

export async function findScheduleNames(database: Database, scope: Scope, ids: number[]): Promise<ScheduleName[]> {
  const rows = await database.query<{ name: ScheduleName }>(sql`
    select ${SCHEDULE_NAME} as name from tickless.schedules s where s.id = any(${ids}) and ${visible("s", scope)}`);
  return rows.map(({ name }) => name);
}

export async function findRunContent(
  database: Database,
  scope: Scope,
  id: string,
): Promise<{ content: string | null; is_edited_since: boolean } | undefined> {
  const [row] = await database.query<{ content: string | null; is_edited_since: boolean }>(sql`
    select e.content, exists (select from tickless.events
      where schedule_id = e.schedule_id and at > e.started_at
        and fields && ${CONTENT_FIELDS}::text[]) as is_edited_since
    from tickless.executions e where e.id = ${id} and ${visible("e", scope)}`);
  return row;
}

export async function findCalendarIds(database: Database, count: number): Promise<string[]> {
  const rows = await database.query<{ id: string }>(sql`select id from tickless.calendars order by id limit ${count}`);
  return rows.map(({ id }) => id);
}
