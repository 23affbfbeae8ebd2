/**
 * Queries on how executions ended. They go by the time of the end, so a backfill of last week that fails today counts
 * as today's failure.
 */
import { LIMITS } from "../../contract/limits.js";
import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { at, raw, type Sql, sql } from "../sql.js";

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
  failed: number;
  missed: number;
  skipped: number;
  /** When the latest of the failed, missed or skipped executions ended. */
  last_ended_at: number | null;
}

/**
 * Selects a row for each workflow in trouble. `ordinal` ranks them from 1: first those that are still retrying, and
 * then those whose trouble is the most recent.
 */
export function selectTrouble(condition: Sql, since: number, now: number): Sql {
  const count = (status: string): Sql =>
    sql`coalesce(sum(runs) filter (where status = ${status}), 0)::float8 as ${raw(status)}`;
  return sql`select workflow_id, ${count("retrying")}, ${count("failed")}, ${count("missed")}, ${count("skipped")},
      tickless.ms(max(finished_at)) as last_ended_at,
      row_number() over (order by bool_or(status = 'retrying') desc,
        max(finished_at) desc, workflow_id)::float8 as ordinal
    from (
      select workflow_id, status, runs, finished_at from (${selectEndedBadly(condition, since, now)}) ended
      union all
      (select e.workflow_id, 'retrying', 1, null from tickless.executions e
        where ${condition} and ${HAS_FAILED_ATTEMPT} limit ${LIMITS.countedExecutions})) troubled
    group by workflow_id`;
}
