import type { ExecutionStatus } from "../contract/vocabulary.js";
import type { Calendar } from "../core/calendar/index.js";
import { type Database, survey } from "./database.js";
import { type Scope, visible } from "./scope.js";
import { at, join, raw, type Sql, sql } from "./sql.js";

/** What it takes to name a schedule beside one of its executions. */
export interface ScheduleName {
  id: number;
  label: string | null;
  key: string | null;
  timezone: Calendar["timezone"];
}

export interface UpcomingRow {
  schedule: ScheduleName;
  workflow_id: string;
  at: number;
  is_held: boolean;
}

export interface FailureRow {
  id: string;
  schedule_id: number;
  schedule: ScheduleName | null;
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

export interface WorkflowUsage {
  id: string;
  schedules: number;
  /** The only one, if `schedules` is 1. */
  schedule_id: number | null;
  failed: number;
}

const NAME = raw("json_build_object('id', s.id, 'label', s.label, 'key', s.key, 'timezone', s.calendar->>'timezone')");

/** Null once the schedule has moved to a scope other than its execution's. */
function nameOfExecution(scope: Scope): Sql {
  return sql`(select ${NAME} from tickless.schedules s where s.id = e.schedule_id and ${visible("s", scope)})`;
}

/** A pending execution in the future is its schedule's next occurrence, and unlike `next_run_at` it is indexed. */
export function findUpcoming(database: Database, scope: Scope, now: number, count: number): Promise<UpcomingRow[]> {
  return survey(
    database,
    sql`select * from (
    select ${nameOfExecution(scope)} as schedule, e.workflow_id, tickless.ms(e.ready_at) as at,
      (select paused from tickless.workflows where id = e.workflow_id) is true as is_held
    from (select e.schedule_id, e.workflow_id, e.ready_at from tickless.executions e
      where ${visible("e", scope)} and e.status = 'pending' and e.scheduled_for > ${at(now)}
      order by e.scheduled_for, e.id limit ${count}) e) upcoming
    where schedule is not null order by at`,
  );
}

/** One row for each schedule among the latest `sample` failures and misses, so that a noisy one hides no other. */
export function findLatestFailures(
  database: Database,
  scope: Scope,
  wanted: { since: number; sample: number; count: number },
): Promise<FailureRow[]> {
  const branches = ["failed", "missed"].map(
    (status) => sql`(select e.id, e.schedule_id, e.scheduled_for from tickless.executions e
      where ${visible("e", scope)} and e.status = ${status} and e.scheduled_for >= ${at(wanted.since)}
      order by e.scheduled_for desc, e.id desc limit ${wanted.sample})`,
  );
  return survey(
    database,
    sql`
    select e.id, e.schedule_id::float8, ${nameOfExecution(scope)} as schedule, e.status, left(e.error, 300) as error,
      tickless.ms(e.scheduled_for) as at, latest.count::float8
    from (
      select (array_agg(id order by scheduled_for desc, id desc))[1] as id, count(*)
      from (${join(branches, " union all ")}) sampled
      group by schedule_id order by max(scheduled_for) desc, schedule_id limit ${wanted.count}) latest
    join tickless.executions e using (id) order by e.scheduled_for desc, e.schedule_id`,
  );
}

/** The last `count` executions of each schedule, oldest first. */
export function findRecentRuns(
  database: Database,
  scope: Scope,
  now: number,
  scheduleIds: number[],
  count: number,
): Promise<RecentRunRow[]> {
  return survey(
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
    select ${NAME} as name from tickless.schedules s where s.id = any(${ids}) and ${visible("s", scope)}`);
  return rows.map(({ name }) => name);
}

/** Counts stop at `cap`. Each is ordered as its index is, or the limit would tempt the planner to scan the table. */
export function findWorkflowUsage(
  database: Database,
  scope: Scope,
  ids: string[],
  cap: number,
): Promise<WorkflowUsage[]> {
  return survey(
    database,
    sql`
    select wanted.id, used.schedules, used.schedule_id,
      (select count(*)::float8 from (select from tickless.executions e
        where ${visible("e", scope)} and e.workflow_id = wanted.id collate "C" and e.status = 'failed'
        order by e.scheduled_for limit ${cap}) capped) as failed
    from unnest(${ids}::text[]) wanted(id), lateral (
      select count(*)::float8 as schedules, min(id)::float8 as schedule_id from (select s.id from tickless.schedules s
        where ${visible("s", scope)} and s.workflow_id = wanted.id collate "C" and not s.is_alert
        order by s.state, s.id limit ${cap}) capped) used`,
  );
}

export async function findWorkflowIds(database: Database, count: number): Promise<string[]> {
  const rows = await database.query<{ id: string }>(sql`select id from tickless.workflows order by id limit ${count}`);
  return rows.map(({ id }) => id);
}

/** The workflows of the first `sample` schedules in the scope. */
export async function findWorkflowIdsInUse(database: Database, scope: Scope, sample: number): Promise<string[]> {
  const rows = await database.query<{ id: string }>(sql`
    select distinct workflow_id as id from (
      select s.workflow_id from tickless.schedules s where ${visible("s", scope)} and not s.is_alert limit ${sample}
    ) sampled order by id`);
  return rows.map(({ id }) => id);
}
