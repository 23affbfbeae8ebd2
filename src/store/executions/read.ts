import type { Calendar } from "../../calendar/stepping.js";
import { LIMITS } from "../../contract/limits.js";
import { EXECUTION_STATUSES, type ExecutionStatus, type Trigger } from "../../contract/vocabulary.js";
import type { RetryState } from "../../core/retry.js";
import { type Database, queryWithoutJit } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { IS_REFUSAL } from "../inbox.js";
import { firstThatFit, type Listed, type Page } from "../pages.js";
import { executionIdIn, matchesNames, type NameFilter } from "../schedules/filter.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, at, join, raw, type Sql, sql } from "../sql.js";
import { EXECUTION_COLUMNS, EXECUTION_SUMMARY_COLUMNS, type ExecutionRow } from "./rows.js";
import { STEPS_OF_EXECUTION } from "./steps.js";

/** A step as the API shows it, with its times, is up to three times as long as in a webhook. */
const BYTES = raw(
  "coalesce(octet_length(e.result), 0) + octet_length(e.attempts::text) + 3 * coalesce(e.step_bytes, 0)",
);

export interface ExecutionSearch extends OwnerFilter, NameFilter {
  status?: ExecutionStatus | null;
  trigger?: Trigger | null;
  schedule_id?: number | null;
  /** A further condition on the executions, aliased `e`. */
  only?: Sql;
  from?: number;
  /** It is never later than now, so that lists leave out each schedule's pending next occurrence. */
  to: number;
}

/** An execution, with the facts about its schedule and workflow that are needed to end or retry it. */
export interface ExecutionInContext extends ExecutionRow, RetryState {
  calendar: Calendar;
  is_next: boolean;
  is_snooze: boolean;
  replayed: boolean;
  is_schedule_cancelled: boolean;
  /** The workflow to which a retry would go. It differs from `workflow_id` if the schedule has moved. */
  schedule_workflow_id: string;
  execution_timeout_secs: number | null;
}

export async function findExecution(
  database: Database,
  scope: Scope,
  id: string,
): Promise<ExecutionInContext | undefined> {
  const [row] = await database.query<ExecutionInContext>(sql`
    select ${EXECUTION_COLUMNS}, e.earlier_attempts + e.snoozes as earlier_attempts, s.retry_delay_secs,
      ${FUNCTIONS}.max_retries_of(s.max_retries, s.automatic_retries) as max_retries, s.expires_after_secs,
      ${FUNCTIONS}.retry_history(s.id, e.ready_at, e.attempt, e.earlier_attempts, e.attempts) as retry_history,
      tickless.ms(e.ready_at) as ready_at, e.step_bytes,
      ${FUNCTIONS}.calendar_of(s.calendar) as calendar,
      s.next_execution_id is not distinct from e.id as is_next, s.state = 'cancelled' as is_schedule_cancelled,
      s.snooze_execution_id is not distinct from e.id as is_snooze, e.replayed,
      s.workflow_id as schedule_workflow_id, w.execution_timeout_secs
    from tickless.executions e
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
    where e.id = ${id} and ${visible("e", scope)}`);
  return row;
}

/**
 * Selects executions, newest first. Up to a thousand may be asked for, which might not fit in memory, so those beyond a
 * page's size in bytes come without their attempts, steps and result.
 */
export function selectExecutionsById(ids: Sql, condition: Sql = raw("true")): Sql {
  const fits = sql`coalesce(sum(${BYTES}) over earlier, 0) < ${LIMITS.pageBytes}`;
  return sql`
    select ${EXECUTION_SUMMARY_COLUMNS},
      case when ${fits} then e.attempts else '{}' end as attempts, case when ${fits} then e.result end as result,
      case when ${fits} then ${STEPS_OF_EXECUTION} else '[]' end as steps
    from tickless.executions e where e.id = any(${ids}) and ${condition}
    window earlier as (order by e.scheduled_for desc, e.id desc rows between unbounded preceding and 1 preceding)
    order by e.scheduled_for desc, e.id desc`;
}

export function findExecutionsById(database: Database, scope: Scope, ids: string[]): Promise<ExecutionRow[]> {
  return database.query(selectExecutionsById(sql`${ids}`, visible("e", scope)));
}

/** Selects the ids of the newest matches that also meet `extra`. */
type Newest = (count: number, extra?: Sql) => Sql;

/**
 * Each index for lists has the status before the time, so the query has one branch for each status. A branch reads its
 * rows in order and stops early, where a single query would have to sort all the matches.
 */
async function prepareSearch(database: Database, scope: Scope, search: ExecutionSearch): Promise<Newest> {
  const id = executionIdIn(search.q);
  const names = { q: id ? null : search.q, addressed: search.addressed, tag: search.tag };
  const searched = names.q || names.tag ? await searchSchedules(database, scope, search, names) : undefined;
  const conditions = allOf(
    visible("e", scope, search),
    sql`e.scheduled_for <= ${at(search.to)}`,
    search.from !== undefined && sql`e.scheduled_for >= ${at(search.from)}`,
    search.trigger && sql`e.trigger = ${search.trigger}`,
    !!search.schedule_id && sql`e.schedule_id = ${search.schedule_id}`,
    !!id && sql`e.id = ${id}`,
    search.only,
    searched?.condition,
  );
  const statuses =
    search.status || search.schedule_id || id || searched?.isFew ? [search.status] : [...EXECUTION_STATUSES];
  return (count, extra) => {
    const newest = sql`order by scheduled_for desc, id desc limit ${count}`;
    const branches = statuses.map((status) => {
      const condition = allOf(conditions, extra, status && sql`e.status = ${status}`);
      return sql`(select e.id, e.scheduled_for from tickless.executions e where ${condition} ${newest})`;
    });
    return sql`select id from (${join(branches, " union all ")}) matches ${newest}`;
  };
}

const FEW_SCHEDULES = 3000;
const MANY_SCHEDULES = 40_000;

/**
 * Finds the schedules that match a name, and returns a condition for their executions. This takes a query of its own,
 * because the best plan depends on how many schedules match, and the planner cannot estimate that.
 */
async function searchSchedules(
  database: Database,
  scope: Scope,
  owner: OwnerFilter,
  names: NameFilter,
): Promise<{ condition: Sql; isFew: boolean }> {
  const { ids, count } = await database.one<{ ids: string; count: number }>(sql`
    select coalesce(array_agg(id), '{}')::text as ids, count(*)::float8 from (
      select id from tickless.schedules s
      where ${visible("s", scope, { ...owner, workflow_id: null, workflow_ids: undefined })} and not s.is_alert and ${matchesNames(names)}
      limit ${MANY_SCHEDULES}) found`);
  const isListed = sql`e.schedule_id = any(${ids}::bigint[])`;
  if (count <= FEW_SCHEDULES) return { condition: isListed, isFew: true };
  // With this many schedules, reading the newest executions and testing each is quicker than fetching every schedule's.
  const isMatch = sql`(select ${matchesNames(names)} from tickless.schedules s where s.id = e.schedule_id)`;
  return { condition: count < MANY_SCHEDULES ? sql`(${isListed}) is true` : isMatch, isFew: false };
}

export async function listExecutions(
  database: Database,
  scope: Scope,
  search: ExecutionSearch,
  { limit, offset, after }: Page,
): Promise<Listed<ExecutionRow>> {
  const newest = await prepareSearch(database, scope, search);
  const counted = Math.max(LIMITS.countedExecutions, offset + limit);
  const ahead = after
    ? newest(limit + 1, sql`(e.scheduled_for, e.id) < (${at(after.time)}, ${after.id})`)
    : newest(counted + 1);
  const counting = after ? sql`(select count(*)::integer from (${newest(counted)}) matches)` : raw("cardinality(ids)");
  const listed = await queryWithoutJit<ExecutionRow & { total: number; ahead: number }>(
    database,
    sql`
    with matched as materialized (select array(${ahead}) as ids)
    select ${counting} as total, cardinality(ids) as ahead, listed.* from matched
    left join lateral (
      select ${EXECUTION_COLUMNS}, ordinal,
        sum(${BYTES}) over (order by ordinal rows between unbounded preceding and 1 preceding) as bytes_before
      from unnest(ids[${Math.min(offset + 1, 2 ** 30)} : ${Math.min(offset + limit, 2 ** 30)}])
        with ordinality paged(id, ordinal)
      join tickless.executions e on e.id = paged.id) listed on coalesce(bytes_before, 0) < ${LIMITS.pageBytes}
    order by ordinal`,
  );
  const found = listed.filter((row) => row.id !== null);
  const rows = firstThatFit(found, ({ result, steps }) => [result, ...steps.map((step) => step.result)].join());
  const last = offset + rows.length < (listed[0]?.ahead ?? 0) ? rows.at(-1) : undefined;
  const total = Math.min(listed[0]?.total ?? 0, counted);
  return { rows, total, last: last ? { time: last.scheduled_for, id: last.id } : null };
}

/** Finds the newest matches that can be retried. A missed row for several occurrences needs a backfill instead. */
export async function findRetryableIds(
  database: Database,
  scope: Scope,
  search: ExecutionSearch,
  count: number,
): Promise<string[]> {
  const retryable = sql`coalesce(e.missed_count, 1) = 1
    and (select state <> 'cancelled' and not ${IS_REFUSAL} and ${visible("s", scope)}
        and (select true from tickless.workflows where id = s.workflow_id)
      from tickless.schedules s where id = e.schedule_id)`;
  const newest = await prepareSearch(database, scope, search);
  return (await queryWithoutJit<{ id: string }>(database, newest(count, retryable))).map((row) => row.id);
}
