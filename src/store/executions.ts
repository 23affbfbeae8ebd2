import { LIMITS } from "../contract/limits.js";
import { EXECUTION_STATUSES, type ExecutionStatus, type Trigger } from "../contract/vocabulary.js";
import type { Calendar } from "../core/calendar/index.js";
import type { RetryState } from "../core/retry.js";
import { type Database, survey } from "./database.js";
import { EXECUTION_COLUMNS, type ExecutionRow } from "./execution-rows.js";
import { matchesSearch, type OwnerFilter, type Scope, visible } from "./scope.js";
import { allOf, at, join, type Page, type Sql, sql } from "./sql.js";

export interface ExecutionSearch extends OwnerFilter {
  status?: ExecutionStatus | null;
  trigger?: Trigger | null;
  schedule_id?: number | null;
  q?: string | null;
  from?: number;
  /** Never after now, which leaves out each schedule's occurrence to come. */
  to: number;
}

/** An execution with what it takes to end it. */
export interface ExecutionInContext extends ExecutionRow, RetryState {
  calendar: Calendar;
  is_next: boolean;
  is_schedule_cancelled: boolean;
  /** Where a retry would go. */
  schedule_workflow_id: string;
  execution_timeout_secs: number | null;
}

export async function findExecution(
  database: Database,
  scope: Scope,
  id: string,
): Promise<ExecutionInContext | undefined> {
  const [row] = await database.query<ExecutionInContext>(sql`
    select ${EXECUTION_COLUMNS}, e.earlier_attempts, s.max_retries, s.retry_delay_secs, s.calendar,
      s.next_execution_id is not distinct from e.id as is_next, s.state = 'cancelled' as is_schedule_cancelled,
      s.workflow_id as schedule_workflow_id, w.execution_timeout_secs
    from tickless.executions e
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
    where e.id = ${id} and ${visible("e", scope)}`);
  return row;
}

/** Newest first. */
export function selectExecutionsById(ids: Sql): Sql {
  return sql`select ${EXECUTION_COLUMNS} from tickless.executions e where e.id = any(${ids})
    order by e.scheduled_for desc, e.id desc`;
}

/**
 * The newest matches. Every list index has the status before the time, so one branch for each status reads its rows
 * in order and stops early, whichever filters are combined.
 */
async function newestMatches(
  database: Database,
  scope: Scope,
  search: ExecutionSearch,
  count: number,
  extra?: Sql,
): Promise<Sql> {
  const searched = search.q ? await searchSchedules(database, scope, search, search.q) : undefined;
  const conditions = allOf(
    visible("e", scope, search),
    sql`e.scheduled_for <= ${at(search.to)}`,
    search.from !== undefined && sql`e.scheduled_for >= ${at(search.from)}`,
    search.trigger && sql`e.trigger = ${search.trigger}`,
    !!search.schedule_id && sql`e.schedule_id = ${search.schedule_id}`,
    searched?.condition,
    extra,
  );
  const newest = sql`order by scheduled_for desc, id desc limit ${count}`;
  const select = (status: Sql | null | undefined): Sql =>
    sql`(select e.id, e.scheduled_for from tickless.executions e where ${allOf(conditions, status)} ${newest})`;
  const hasStatus = (status: string): Sql => sql`e.status = ${status}`;
  const branches =
    search.status || search.schedule_id || searched?.isFew
      ? [select(search.status && hasStatus(search.status))]
      : EXECUTION_STATUSES.map((status) => select(hasStatus(status)));
  return sql`select id from (${join(branches, " union all ")}) matches ${newest}`;
}

const FEW_SCHEDULES = 3000;
const MANY_SCHEDULES = 40_000;

/** The planner cannot tell how many schedules a text matches, and the right way to their executions depends on it. */
async function searchSchedules(
  database: Database,
  scope: Scope,
  owner: OwnerFilter,
  text: string,
): Promise<{ condition: Sql; isFew: boolean }> {
  const { ids, count } = await database.one<{ ids: string; count: number }>(sql`
    select coalesce(array_agg(id), '{}')::text as ids, count(*)::float8 from (
      select id from tickless.schedules s
      where ${visible("s", scope, { ...owner, workflow_id: null })} and not s.is_alert and ${matchesSearch(text)}
      limit ${MANY_SCHEDULES}) found`);
  const isListed = sql`e.schedule_id = any(${ids}::bigint[])`;
  if (count <= FEW_SCHEDULES) return { condition: isListed, isFew: true };
  // From here on, reading the newest executions and testing each is quicker than fetching every schedule's.
  const isMatch = sql`(select ${matchesSearch(text)} from tickless.schedules s where s.id = e.schedule_id)`;
  return { condition: count < MANY_SCHEDULES ? sql`(${isListed}) is true` : isMatch, isFew: false };
}

export async function listExecutions(
  database: Database,
  scope: Scope,
  search: ExecutionSearch,
  page: Page,
): Promise<{ rows: ExecutionRow[]; total: number }> {
  const reach = Math.max(LIMITS.countedExecutions, page.offset + page.limit);
  const matches = await newestMatches(database, scope, search, reach);
  const listed = await survey<ExecutionRow & { total: number }>(
    database,
    sql`
    with matched as materialized (select array(${matches}) as ids)
    select cardinality(ids) as total, listed.* from matched
    left join lateral (
      select ${EXECUTION_COLUMNS}, place,
        sum(coalesce(octet_length(e.result), 0) + octet_length(e.attempts::text))
          over (order by place rows between unbounded preceding and 1 preceding) as bytes_before
      from unnest(ids[${Math.min(page.offset + 1, 2 ** 30)} : ${Math.min(page.offset + page.limit, 2 ** 30)}])
        with ordinality paged(id, place)
      join tickless.executions e on e.id = paged.id) listed on coalesce(bytes_before, 0) < ${LIMITS.pageBytes}
    order by place`,
  );
  return { rows: listed.filter((row) => row.id !== null), total: listed[0]?.total ?? 0 };
}

/** Missed rows that stand for several occurrences need a backfill instead. */
export async function findRetryableIds(
  database: Database,
  scope: Scope,
  search: ExecutionSearch,
  count: number,
): Promise<string[]> {
  const retryable = sql`coalesce(e.missed_count, 1) = 1
    and (select state <> 'cancelled' and ${visible("s", scope)} from tickless.schedules s where id = e.schedule_id)`;
  const matches = await newestMatches(database, scope, search, count, retryable);
  return (await survey<{ id: string }>(database, matches)).map((row) => row.id);
}
