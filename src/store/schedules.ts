import { LIMITS } from "../contract/limits.js";
import type { ScheduleStatus, ScopeFields } from "../contract/vocabulary.js";
import type { Calendar, Timing } from "../core/calendar/index.js";
import { type Database, survey } from "./database.js";
import { EXECUTION_SUMMARY_COLUMNS, type ExecutionSummaryRow } from "./execution-rows.js";
import { matchesSearch, type OwnerFilter, type Scope, visible } from "./scope.js";
import { allOf, at, type Page, raw, type Sql, sql } from "./sql.js";

export type ScheduleState = "active" | "paused" | "completed" | "failed" | "cancelled";

export interface Policy {
  priority: number;
  max_retries: number;
  retry_delay_secs: number;
  overlap: "allow" | "skip" | "queue";
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
  jitter_secs: number;
  max_runs: number | null;
}

/** All of a schedule that its caller decides. */
export interface ScheduleSettings extends Policy, ScopeFields {
  workflow_id: string;
  key: string | null;
  label: string | null;
  timing: Timing;
  calendar: Calendar;
  /** A JSON object. */
  content: string;
}

/** Enough to stop or resume a schedule. */
export interface SchedulePosition {
  id: number;
  revision: number;
  state: ScheduleState;
  calendar: Calendar;
  /** The occurrence of its next execution. */
  next_occurrence: number | null;
  /** The latest occurrence on record, apart from the one still to come. */
  last_occurrence: number | null;
}

export interface ScheduleRow extends ScheduleSettings, SchedulePosition {
  app: string | null;
  is_running: boolean;
  next_run_at: number | null;
  run_count: number;
  last_execution: ExecutionSummaryRow | null;
  created_at: number;
  updated_at: number;
}

export interface ScheduleSearch extends OwnerFilter {
  status?: ScheduleStatus | null;
  q?: string | null;
}

function positionColumns(now: number): Sql {
  return sql`s.id::float8, s.revision, s.state, s.calendar,
    (select tickless.ms(scheduled_for) from tickless.executions where id = s.next_execution_id) as next_occurrence,
    (select tickless.ms(scheduled_for) from tickless.executions
      where schedule_id = s.id and trigger <> 'manual'
        and not (id is not distinct from s.next_execution_id and attempt = 0 and scheduled_for > ${at(now)})
      order by scheduled_for desc limit 1) as last_occurrence`;
}

/** Whole schedules, from the table aliased `s`, newest first. */
export function selectSchedules(now: number, condition: Sql): Sql {
  return sql`
    select ${positionColumns(now)}, s.app, s.workflow_id, s.key, s.label, s.tenant_id, s.workspace_id, s.user_id,
      s.timing, s.content, s.priority, s.max_retries, s.retry_delay_secs, s.overlap, s.catch_up, s.expires_after_secs,
      s.jitter_secs, s.max_runs, s.run_count, tickless.ms(s.next_run_at) as next_run_at,
      tickless.ms(s.created_at) as created_at, tickless.ms(s.updated_at) as updated_at,
      (select true from tickless.executions
        where schedule_id = s.id and finished_at is null and (status = 'running') is true limit 1) is true as is_running,
      (select to_json(latest) from (
        select ${EXECUTION_SUMMARY_COLUMNS} from tickless.executions e
        where e.schedule_id = s.id and (e.scheduled_for <= ${at(now)} or e.attempt > 0)
        order by e.scheduled_for desc, e.id desc limit 1) latest) as last_execution
    from tickless.schedules s where ${condition} order by s.id desc`;
}

export async function findSchedule(
  database: Database,
  now: number,
  scope: Scope,
  id: number,
  filter: OwnerFilter,
): Promise<ScheduleRow | undefined> {
  const condition = sql`s.id = ${id} and ${visible("s", scope, filter)}`;
  return (await database.query<ScheduleRow>(selectSchedules(now, condition)))[0];
}

/** The newest schedule with the key, and a second one if the key is in use in another visible scope too. */
export function findSchedulesByKey(
  database: Database,
  now: number,
  scope: Scope,
  key: string,
  filter: OwnerFilter,
): Promise<ScheduleRow[]> {
  const matches = sql`from tickless.schedules s where s.key = ${key} and ${visible("s", scope, filter)}`;
  const condition = sql`s.id = any(array(
    with one as materialized (select id, tenant_id, workspace_id, user_id ${matches} limit 1),
    rival as materialized (select s.id ${matches}
      and (s.tenant_id, s.workspace_id, s.user_id) is distinct from
        ((select tenant_id from one), (select workspace_id from one), (select user_id from one))
      limit 1)
    select coalesce((select one.id from one, rival), (select max(s.id + 0) ${matches})) union all select id from rival))`;
  return database.query(selectSchedules(now, condition));
}

/** Unscoped, because a key is taken even if the schedule that holds it targets a workflow that the caller cannot see. */
export function findLiveSchedulesByKey(
  database: Database,
  now: number,
  keys: (ScopeFields & { key: string | null })[],
): Promise<ScheduleRow[]> {
  const condition = sql`s.id = any(array(
    select (select id from tickless.schedules held
      where held.key = wanted.key collate "C" and held.finished_at is null
        and coalesce(held.tenant_id, '') = coalesce(wanted.tenant_id, '') collate "C"
        and coalesce(held.workspace_id, '') = coalesce(wanted.workspace_id, '') collate "C"
        and coalesce(held.user_id, '') = coalesce(wanted.user_id, '') collate "C")
    from json_to_recordset(${JSON.stringify(keys)}) wanted(key text, tenant_id text, workspace_id text, user_id text)))`;
  return database.query(selectSchedules(now, condition));
}

const RUNNING_IDS = raw("(select schedule_id from tickless.executions where status = 'running')");

export function matchingSchedules(scope: Scope, { status, q, ...owner }: ScheduleSearch): Sql {
  const isActive = status === "pending" || status === "running";
  return allOf(
    visible("s", scope, owner),
    raw("not s.is_alert"),
    status && sql`s.state = ${isActive ? "active" : status}`,
    status === "running" && sql`s.id in ${RUNNING_IDS}`,
    status === "pending" && sql`not exists (select from ${RUNNING_IDS} running where schedule_id = s.id)`,
    !!q && matchesSearch(q),
  );
}

export async function listSchedules(
  database: Database,
  now: number,
  scope: Scope,
  search: ScheduleSearch,
  page: Page,
): Promise<{ rows: ScheduleRow[]; total: number }> {
  const onPage = sql`s.id = any(array(
    select id from (
      select id, sum(octet_length(content)) over (order by id desc) - octet_length(content) as bytes_before
      from tickless.schedules
      where id = any(array(select id from matched order by id desc limit ${page.limit} offset ${page.offset}))
    ) sized where bytes_before < ${LIMITS.pageBytes}))`;
  // One pass over an index serves both the page and the total.
  const listed = await survey<ScheduleRow & { total: number }>(
    database,
    sql`
    with matched as materialized (select id from tickless.schedules s where ${matchingSchedules(scope, search)})
    select total, listed.* from (select count(*)::float8 as total from matched) counted
    left join (${selectSchedules(now, onPage)}) listed on true order by listed.id desc`,
  );
  return { rows: listed.filter((row) => row.id !== null), total: listed[0]?.total ?? 0 };
}

/** Matches that are in one of these states. Declared schedules are left out unless asked for. */
export function findSchedulePositions(
  database: Database,
  now: number,
  scope: Scope,
  search: ScheduleSearch,
  wanted: { states: ScheduleState[]; declared: boolean; count: number },
): Promise<SchedulePosition[]> {
  const condition = allOf(
    matchingSchedules(scope, search),
    sql`s.state = any(${wanted.states})`,
    !wanted.declared && raw("s.app is null"),
  );
  return database.query(sql`select ${positionColumns(now)} from tickless.schedules s
    where s.id = any(array(select s.id from tickless.schedules s where ${condition} limit ${wanted.count}))`);
}
