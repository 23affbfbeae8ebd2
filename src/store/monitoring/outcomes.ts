/** How executions ended, dated by their end: a backfill of last week that fails now has failed now. */
import { LIMITS } from "../../contract/limits.js";
import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { at, raw, type Sql, sql } from "../sql.js";

/** As in the index `executions_ended_late`. */
const LATE = raw("interval '5 minutes'");
const COLUMNS = raw(`e.id, e.schedule_id, e.workflow_id, e.status, e.finished_at,
  coalesce(e.missed_count, 1) as runs,
  case when e.trigger = 'schedule' and not e.replayed and e.status in ('success', 'failed')
    then round(date_part('epoch', e.started_at - e.ready_at) * 1000) end as lateness_ms`);

/** An open execution whose last attempt failed, as in the index `executions_retrying`. */
export const HAS_FAILED_ATTEMPT: Sql = raw("e.finished_at is null and e.error is not null");

export interface Period {
  from: Sql;
  /** Exclusive. */
  until: Sql;
  /** For each status, how many of the latest are read. */
  cap: number;
}

/** `condition` is on the executions, as `e`. A row's `runs` is the number of occurrences that it stands for. */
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

/** What failed, was missed, or was skipped without anyone asking for that. */
export function selectEndedBadly(condition: Sql, since: number, now: number): Sql {
  const period = { from: at(since), until: at(now + 1000), cap: LIMITS.countedExecutions };
  return selectEnded(sql`${condition} and not e.intended`, ["failed", "missed", "skipped"], period);
}

export interface Trouble {
  workflow_id: string;
  /** Its attempts so far have failed, and it has another coming or under way. */
  retrying: number;
  failed: number;
  missed: number;
  skipped: number;
  /** When the latest of those that have ended did. */
  last_ended_at: number | null;
}

/** A row for each workflow in trouble, with `place` 1 for the worst: those that still retry, then the latest. */
export function selectTrouble(condition: Sql, since: number, now: number): Sql {
  const count = (status: string): Sql =>
    sql`coalesce(sum(runs) filter (where status = ${status}), 0)::float8 as ${raw(status)}`;
  return sql`select workflow_id, ${count("retrying")}, ${count("failed")}, ${count("missed")}, ${count("skipped")},
      tickless.ms(max(finished_at)) as last_ended_at,
      row_number() over (order by bool_or(status = 'retrying') desc, max(finished_at) desc, workflow_id)::float8 as place
    from (
      select workflow_id, status, runs, finished_at from (${selectEndedBadly(condition, since, now)}) ended
      union all
      (select e.workflow_id, 'retrying', 1, null from tickless.executions e
        where ${condition} and ${HAS_FAILED_ATTEMPT} limit ${LIMITS.countedExecutions})) troubled
    group by workflow_id`;
}
