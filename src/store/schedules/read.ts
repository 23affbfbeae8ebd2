import type { Calendar, Timing } from "../../calendar/stepping.js";
import type { Schedule } from "../../contract/schedules.js";
import type { ScopeFields } from "../../contract/vocabulary.js";
import { DEFAULT_PLAIN_SETTINGS, type DEFAULT_POLICY } from "../../core/defaults.js";
import { withWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { EXECUTION_SUMMARY_COLUMNS, type ExecutionSummaryRow } from "../executions/rows.js";
import { FUNCTION_SET, FUNCTIONS } from "../function-set.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, at, type Instant, raw, type Sql, sql } from "../sql.js";
import { EXCEPTION_COLUMNS, type ExceptionColumns } from "./exceptions.js";
import { matchingSchedules, type ScheduleSearch } from "./filter.js";

export type ScheduleState = "active" | "paused" | "completed" | "failed" | "cancelled";
export type Policy = Pick<Schedule, keyof typeof DEFAULT_POLICY>;
export type PlainSettings = Pick<Schedule, keyof typeof DEFAULT_PLAIN_SETTINGS>;

/** A key is unique among the live schedules of one scope. */
export interface ScheduleName extends ScopeFields {
  key: string | null;
}

/** The parts of a schedule that its caller decides. Each member is a column. */
export interface ScheduleSettings extends PlainSettings, ScheduleName {
  workflow_id: string;
  /** Whether `max_retries` is automatic. It is null where a release without automatic retries stored the number. */
  automatic_retries: boolean | null;
  timing: Timing;
  calendar: Calendar;
  /** A JSON object. */
  content: string;
}

/** The fields that are needed to stop or resume a schedule. */
export interface SchedulePosition {
  id: number;
  revision: number;
  state: ScheduleState;
  timing: Timing;
  calendar: Calendar;
  /** The occurrence of its next execution. */
  next_occurrence: number | null;
  /** The latest occurrence on record, apart from the one still to come. */
  last_occurrence: number | null;
}

export interface ScheduleRow extends ScheduleSettings, SchedulePosition, ExceptionColumns {
  app: string | null;
  is_running: boolean;
  /** It is a one-off whose run is on its way, awaits a callback, or is over. */
  has_begun: boolean;
  /** It is a one-off whose run is still open, and has stored a step. */
  is_in_sequence: boolean;
  /** The occurrence of a recurring schedule's latest run. It may still wait, or have been skipped on request. */
  last_run: number | null;
  next_run_at: number | null;
  run_count: number;
  last_execution: ExecutionSummaryRow | null;
  created_at: number;
  updated_at: number;
}

/** A row has this in `content` when its content was not read. */
export const UNREAD_CONTENT = "";

const MAX_RETRIES = `${FUNCTION_SET}.max_retries_of(s.max_retries, s.automatic_retries)`;
const PLAIN_COLUMNS = raw(
  Object.keys(DEFAULT_PLAIN_SETTINGS)
    .map((column) => (column === "max_retries" ? `${MAX_RETRIES} as max_retries, s.automatic_retries` : `s.${column}`))
    .join(", "),
);

export function positionColumns(now: Instant): Sql {
  // A JSON null in `timing` or `calendar` is read as an empty object, so that one damaged row cannot fail a list (P10).
  return sql`s.id::float8, s.revision, s.state, coalesce(nullif(s.timing, 'null'), '{}') as timing,
    coalesce(nullif(s.calendar, 'null'), '{}') as calendar,
    (select tickless.ms(scheduled_for) from tickless.executions where id = s.next_execution_id) as next_occurrence,
    (select tickless.ms(scheduled_for) from tickless.executions
      where schedule_id = s.id and trigger <> 'manual'
        and not (id is not distinct from s.next_execution_id and attempt = 0 and scheduled_for > ${at(now)})
      order by scheduled_for desc limit 1) as last_occurrence`;
}

/** Only the latest few rows are read, since a frequent schedule may have a long history without a run. */
function lastRun(now: Instant): Sql {
  return sql`case when s.once_at is null then (
    select tickless.ms(max(scheduled_for)) from (
      select id, scheduled_for, attempt, intended, finished_at from tickless.executions
      where schedule_id = s.id and trigger <> 'manual' order by scheduled_for desc limit 5) latest
    where attempt > 0 or intended
      or finished_at is null and (scheduled_for <= ${at(now)} or id is distinct from s.next_execution_id)) end`;
}

export function rowColumns(now: Instant, content: Sql): Sql {
  return sql`${positionColumns(now)}, s.app, s.workflow_id, s.key, s.tenant_id, s.workspace_id, s.user_id,
    ${PLAIN_COLUMNS}, ${content} as content, s.run_count, tickless.ms(s.next_run_at) as next_run_at,
    tickless.ms(s.created_at) as created_at, tickless.ms(s.updated_at) as updated_at,
    ${EXCEPTION_COLUMNS}, ${lastRun(now)} as last_run,
    ${FUNCTIONS}.has_begun(s.id, s.once_at, s.state, s.snooze_execution_id) as has_begun,
    ${FUNCTIONS}.is_in_sequence(s.id) as is_in_sequence,
    (select true from tickless.executions
      where schedule_id = s.id and finished_at is null and (status = 'running') is true limit 1) is true as is_running,
    (select to_json(latest) from (
      select ${EXECUTION_SUMMARY_COLUMNS} from tickless.executions e
      where e.schedule_id = s.id and (e.scheduled_for <= ${at(now)} or e.attempt > 0)
      order by e.scheduled_for desc, e.id desc limit 1) latest) as last_execution`;
}

/** Selects whole schedules, aliased `s`, newest first. The rows still need `withWorkingDays`. */
export function selectSchedules(now: number, condition: Sql, withContent = true): Sql {
  const content = withContent ? raw("s.content") : sql`${UNREAD_CONTENT}::text`;
  return sql`select ${rowColumns(now, content)} from tickless.schedules s where ${condition} order by s.id desc`;
}

/**
 * A condition on the schedules aliased `s`. It matches the first of these ids, until their content, timing, calendar
 * and working days add up to `maxBytes`.
 */
export function fillingPage(ids: Sql, order: "asc" | "desc", maxBytes: number): Sql {
  const byId = raw(`order by id ${order}`);
  return sql`s.id = any(array(
    select id from (
      select id, sum(bytes) over (${byId}) - bytes as bytes_before from (
        select id, octet_length(content) + octet_length(timing::text) + octet_length(calendar::text) + case
          when calendar ->> 'calendarId' is not null
            and row_number() over (partition by calendar ->> 'calendarId' ${byId}) = 1
          then octet_length(${FUNCTIONS}.working_days(calendar ->> 'calendarId')::text) else 0 end as bytes
        from tickless.schedules where id = any(array(${ids}))) measured
    ) summed where bytes_before < ${maxBytes}))`;
}

export async function readSchedules(database: Database, now: number, condition: Sql): Promise<ScheduleRow[]> {
  return withWorkingDays(database, await database.query<ScheduleRow>(selectSchedules(now, condition)));
}

export async function findSchedule(
  database: Database,
  now: number,
  scope: Scope,
  id: number,
  filter: OwnerFilter,
): Promise<ScheduleRow | undefined> {
  const condition = sql`s.id = ${id} and ${visible("s", scope, filter)}`;
  return (await readSchedules(database, now, condition))[0];
}

export async function findPositionsById(database: Database, now: number, ids: number[]): Promise<SchedulePosition[]> {
  const positions = sql`select ${positionColumns(now)} from tickless.schedules s where s.id = any(${ids}::bigint[])`;
  return withWorkingDays(database, await database.query<SchedulePosition>(positions));
}

/** Finds the matches that are in one of these states. Schedules that an app declares are left out unless asked for. */
export async function findSchedulePositions(
  database: Database,
  now: number,
  scope: Scope,
  search: ScheduleSearch,
  wanted: { states: ScheduleState[]; bulkPausesOnly?: boolean; declared: boolean; except: number[]; count: number },
): Promise<SchedulePosition[]> {
  const condition = allOf(
    matchingSchedules(scope, search),
    sql`s.state = any(${wanted.states})`,
    !!wanted.bulkPausesOnly && raw("not s.has_own_pause"),
    sql`s.id <> all(${wanted.except}::bigint[])`,
    !wanted.declared && raw("s.app is null"),
  );
  const rows = await database.query<SchedulePosition>(sql`select ${positionColumns(now)} from tickless.schedules s
    where s.id = any(array(select s.id from tickless.schedules s where ${condition} limit ${wanted.count}))`);
  return withWorkingDays(database, rows);
}
