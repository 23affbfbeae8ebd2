/**
 * Queries on how executions ended. They go by the time of the end, so a backfill of last week that fails today counts
 * as today's failure.
 */
import { LIMITS } from "../../contract/limits.js";
import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { IS_ANSWERED_WELL } from "../executions/rows.js";
import { at, join, raw, type Sql, sql } from "../sql.js";

/** This must match the condition of the index `executions_ended_late`, or the index cannot be used. */
const LATE = raw("interval '5 minutes'");
const COLUMNS = raw(`e.id, e.schedule_id, e.workflow_id, e.status, e.finished_at,
  coalesce(e.missed_count, 1) as runs,
  case when e.trigger = 'schedule' and not e.replayed and e.status in ('success', 'failed')
    then round(date_part('epoch', e.started_at - e.ready_at) * 1000) end as lateness_ms`);

/**
 * Matches an open execution whose last attempt failed, unless its schedule is stopped: a user's long pause does not
 * mean that the workflow is failing. This must include the condition of `executions_retrying`.
 */
export const HAS_FAILED_ATTEMPT: Sql = raw("e.finished_at is null and e.error is not null and not e.stopped");

/** Matches an open execution whose latest answer was a failure. It too includes the condition of that index. */
export const IS_STILL_FAILING: Sql = sql`e.finished_at is null and e.error is not null and not ${IS_ANSWERED_WELL}`;

/** The report on an execution's latest attempt that has one. An attempt that is under way has none yet. */
export const LAST_REPORT: Sql = raw("coalesce(e.attempts -> e.attempt::text, e.attempts -> (e.attempt - 1)::text)");

/** When that attempt's request was answered, in epoch milliseconds. */
export const ANSWERED_AT: Sql = sql`coalesce((${LAST_REPORT} ->> 'at')::float8
  + coalesce((${LAST_REPORT} ->> 'duration_ms')::float8, 0), tickless.ms(e.started_at))`;

export interface Period {
  from: Sql;
  /** The period ends just before this time. */
  until: Sql;
  /** For each status, how many of the latest are read. */
  cap: number;
}

/**
 * Selects the executions, aliased `e`, that meet the condition and ended in the period. A row's `runs` is the number of
 * occurrences that it stands for. Most executions end soon after their `scheduled_for`, and the first branch finds them
 * through that column's indexes. The second finds the rest through `executions_ended_late`.
 */
export function selectEnded(condition: Sql, statuses: readonly ExecutionStatus[], { from, until, cap }: Period): Sql {
  const ended = sql`select ${COLUMNS} from tickless.executions e
    where ${condition} and e.status = wanted.status and e.finished_at >= ${from} and e.finished_at < ${until}`;
  return sql`select ended.* from unnest(${statuses}::text[]) wanted(status), lateral (
    (${ended} and e.finished_at - e.scheduled_for <= ${LATE}
      and e.scheduled_for >= ${from} - ${LATE} and e.scheduled_for < ${until} + ${LATE}
      order by e.scheduled_for desc limit ${cap})
    union all
    (${ended} and e.finished_at - e.scheduled_for > ${LATE} order by e.finished_at desc limit ${cap})) ended`;
}

/** Selects the executions that failed, were missed, or were skipped without anyone asking for that. */
export function selectEndedBadly(condition: Sql, since: number, now: number): Sql {
  const period = { from: at(since), until: at(now + 1000), cap: LIMITS.countedExecutions };
  return selectEnded(sql`${condition} and not e.intended`, ["failed", "missed", "skipped"], period);
}

export interface Trouble {
  workflow_id: string;
  /** How many executions have failed every attempt so far, and have another coming or under way. */
  retrying: number;
  /** How many such executions their schedule's pause holds, and failed within the period. */
  paused: number;
  failed: number;
  /** How many occurrences were missed, and how many rows of the history stand for them. */
  missed: number;
  missed_rows: number;
  skipped: number;
  /** When the latest of the failed, missed or skipped executions ended. */
  last_ended_at: number | null;
}

export const TROUBLE_KINDS = ["retrying", "paused", "failed", "missed", "skipped"] as const;
export type TroubleKind = (typeof TROUBLE_KINDS)[number];

/** Matches the executions that `selectTrouble` counts as this kind, so that a count and its list agree. */
export function isInTrouble(kind: TroubleKind, since: number): Sql {
  if (kind === "retrying") return sql`${IS_STILL_FAILING} and not e.stopped`;
  if (kind === "paused") return sql`${IS_STILL_FAILING} and e.stopped and ${ANSWERED_AT} >= ${since}`;
  return sql`e.status = ${kind} and not e.intended and e.finished_at >= ${at(since)}`;
}

/**
 * Selects a row for each workflow in trouble. `ordinal` ranks them from 1: first those that are still retrying, and
 * then those whose trouble is the most recent.
 */
export function selectTrouble(condition: Sql, since: number, now: number): Sql {
  const count = (status: string): Sql =>
    sql`coalesce(sum(runs) filter (where status = ${status}), 0)::float8 as ${raw(status)}`;
  const open = (kind: TroubleKind): Sql => sql`(select e.workflow_id, ${kind}, 1, null from tickless.executions e
    where ${condition} and ${isInTrouble(kind, since)} limit ${LIMITS.countedExecutions})`;
  return sql`select workflow_id, ${join(TROUBLE_KINDS.map(count), ", ")},
      (count(*) filter (where status = 'missed'))::float8 as missed_rows,
      tickless.ms(max(finished_at)) as last_ended_at,
      row_number() over (order by bool_or(status = 'retrying') desc,
        max(finished_at) desc, workflow_id)::float8 as ordinal
    from (
      select workflow_id, status, runs, finished_at from (${selectEndedBadly(condition, since, now)}) ended
      union all ${open("retrying")} union all ${open("paused")}) troubled
    group by workflow_id`;
}
