import { LIMITS } from "../../contract/limits.js";
import { EXECUTION_STATUSES, type ExecutionStatus } from "../../contract/vocabulary.js";
import { type Database, queryWithoutJit } from "../database.js";
import type { ScheduleState } from "../schedules/read.js";
import { EVERYTHING, type OwnerFilter, type Scope, visible } from "../scope.js";
import { at, type Sql, sql } from "../sql.js";
import { HAS_FAILED_ATTEMPT, selectEnded, selectTrouble, type Trouble } from "./outcomes.js";

const FINAL_STATUSES = EXECUTION_STATUSES.filter((status) => !["pending", "running", "suspended"].includes(status));
const ENDED_PER_PASS = 100_000;

export interface Present {
  now: number;
  overdueBefore: number;
}

/** Each count of executions is capped, so the cost does not grow with the history. */
export interface Counts {
  states: Partial<Record<ScheduleState, number>>;
  /** How many schedules have a running execution. The counts below are of executions. */
  running: number;
  overdue: number;
  waiting: number;
  /** When the longest waiter should have started, or gone on. A snapshot that release 2 stored lacks it. */
  waiting_since?: number | null;
  retrying: number;
}

export interface Measurements extends Counts {
  outcomes: { hour: number; status: ExecutionStatus; rows: number; runs: number }[];
  /** p50, p95, p99 and the maximum, in milliseconds. A null hour is all of them together. */
  lateness: { hour: number | null; ranks: number[] | null }[];
}

export interface Progress extends Counts {
  outcomes: Partial<Record<ExecutionStatus, number>>;
  /** `band` is how many of the bounds lie below the lateness. */
  lateness: { band: number; count: number; sum_ms: number }[];
  trouble: Trouble[];
}

function isPast(now: number): Sql {
  return sql`e.status = 'pending' and e.scheduled_for <= ${at(now)}`;
}

export function isOverdue({ now, overdueBefore }: Present): Sql {
  return sql`${isPast(now)} and e.due_at < ${at(overdueBefore)} and e.finished_at is null`;
}

/** What a schedule's own pause holds is left out, because its user meant it to wait. */
export function isWaiting({ now }: Present): Sql {
  return sql`${isPast(now)} and e.parked is not null and not e.stopped`;
}

function countColumns(scope: Scope, filter: OwnerFilter, present: Present): Sql {
  const schedules = sql`from tickless.schedules s where ${visible("s", scope, filter)} and not s.is_alert`;
  const executions = sql`from tickless.executions e where ${visible("e", scope, filter)}`;
  const countUpToCap = (condition: Sql): Sql =>
    sql`(select count(*)::float8 from (select ${executions} and ${condition}
      limit ${LIMITS.countedExecutions}) capped)`;
  return sql`
    (select coalesce(json_object_agg(state, count), '{}')
      from (select state, count(*) ${schedules} group by state) states)
      as states,
    (select count(*)::float8 ${schedules} and s.state = 'active'
      and s.id = any(array(select e.schedule_id ${executions} and e.status = 'running'))) as running,
    ${countUpToCap(isOverdue(present))} as overdue,
    ${countUpToCap(isWaiting(present))} as waiting,
    (select tickless.ms(min(since)) from (
      select greatest(e.ready_at, e.due_again_at) as since ${executions} and ${isWaiting(present)}
      order by e.scheduled_for limit ${LIMITS.countedExecutions}) capped) as waiting_since,
    ${countUpToCap(sql`${HAS_FAILED_ATTEMPT} and (e.status = 'pending') is true`)} as retrying`;
}

function rowsAsJson(select: Sql): Sql {
  return sql`(select coalesce(json_agg(each), '[]') from (${select}) each)`;
}

/** Measures the present state, and the outcomes and lateness of some hours. `hours` holds the start of each. */
export async function measure(
  database: Database,
  scope: Scope,
  filter: OwnerFilter,
  { hours, ...present }: Present & { hours: number[] },
): Promise<Measurements> {
  const period = {
    from: sql`tickless.at(hour)`,
    until: sql`tickless.at(hour + 3600000)`,
    cap: LIMITS.countedExecutions,
  };
  const [measurements] = await queryWithoutJit<Measurements>(
    database,
    sql`with ended as materialized (
      select hour, status, runs, lateness_ms from unnest(${hours}::float8[]) hour,
        lateral (${selectEnded(visible("e", scope, filter), FINAL_STATUSES, period)}) ended)
    select ${countColumns(scope, filter, present)},
      ${rowsAsJson(sql`select hour, status, count(*) as rows, sum(runs) as runs
        from ended group by hour, status`)} as outcomes,
      ${rowsAsJson(sql`select hour, percentile_disc('{0.5, 0.95, 0.99, 1}'::float8[])
        within group (order by lateness_ms) as ranks
        from ended group by rollup (hour)`)} as lateness`,
  );
  return measurements as Measurements;
}

export interface ProgressQuery extends Present {
  /** Executions that ended from this time on, and before `until`, are counted. */
  from: number;
  until: number;
  latenessBoundsMs: readonly number[];
  troubleSince: number;
  maxWorkflows: number;
}

/** Measures the whole deployment's present state, and the executions that ended in the query's period. */
export async function measureProgress(database: Database, query: ProgressQuery): Promise<Progress> {
  const everything = visible("e", EVERYTHING);
  const period = { from: at(query.from), until: at(query.until), cap: ENDED_PER_PASS };
  const [progress] = await queryWithoutJit<Progress>(
    database,
    sql`with ended as materialized (
      select status, runs, greatest(lateness_ms, 0) as ms, lateness_ms is not null as is_timed
      from (${selectEnded(everything, FINAL_STATUSES, period)}) ended)
    select ${countColumns(EVERYTHING, {}, query)},
      (select coalesce(json_object_agg(status, sum), '{}')
        from (select status, sum(runs) from ended group by status) sums)
        as outcomes,
      ${rowsAsJson(sql`select width_bucket(ms - 0.5, ${query.latenessBoundsMs}::float8[])
        as band, count(*), sum(ms) as sum_ms
        from ended where is_timed group by band`)} as lateness,
      ${rowsAsJson(sql`${selectTrouble(everything, query.troubleSince, query.now)}
        order by ordinal limit ${query.maxWorkflows}`)}
        as trouble`,
  );
  return progress as Progress;
}
