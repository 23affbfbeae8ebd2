import type { Database } from "./database.js";
import { at, sql } from "./sql.js";

const KEPT_PER_SCHEDULE = 10;
const SCHEDULES_PER_PASS = 2000;
const EXECUTIONS_PER_PASS = 5000;

export interface Pruned {
  executions: number;
  schedules: number;
  /** Whether the pass ended on one of its bounds. */
  more: boolean;
}

/**
 * One bounded pass. It never waits for a lock. Old rows that are kept would clog a scan by age, so it walks the
 * schedules instead, from where the last pass stopped.
 */
export async function pruneHistory(database: Database, cutoff: number): Promise<Pruned> {
  const isOld = sql`(finished_at < ${at(cutoff)}) is true`;
  // A declared schedule stays, or the next sync would create it anew and it would fire again.
  const ended = sql`select id from tickless.schedules where finished_at < ${at(cutoff)} and app is null
    order by finished_at limit ${SCHEDULES_PER_PASS}`;
  const results = await database.batch<{ count: number }[][]>([
    sql`with walked as materialized (
        select id, finished_at is null as is_live from tickless.schedules
        where (finished_at is null or once_at is null)
          and id >= coalesce((select position from tickless.chore_cursors where chore = 'retention'), 0)
        order by id limit ${SCHEDULES_PER_PASS}
      ), picked as materialized (
        select expired.* from walked, lateral (
          select id, schedule_id from tickless.executions
          where schedule_id = walked.id and scheduled_for < ${at(cutoff)} and ${isOld}
            and (not is_live or scheduled_for < (
              select scheduled_for from tickless.executions where schedule_id = walked.id and finished_at <= 'infinity'
              order by scheduled_for desc offset ${KEPT_PER_SCHEDULE - 1} limit 1))
          for update skip locked) expired
        limit ${EXECUTIONS_PER_PASS}
      ), moved as (
        insert into tickless.chore_cursors select 'retention', case
          when (select count(*) from picked) = ${EXECUTIONS_PER_PASS} then (select max(schedule_id) from picked)
          when (select count(*) from walked) = ${SCHEDULES_PER_PASS} then (select max(id) + 1 from walked)
          else 0 end
        on conflict (chore) do update set position = excluded.position
      ), deleted as (delete from tickless.executions where id = any(array(select id from picked)) returning id)
      select count(*)::float8 as count from deleted`,
    sql`with deleted as (
        delete from tickless.executions where id = any(array(
          select expired.id from (${ended}) ended, lateral (
            select id from tickless.executions where schedule_id = ended.id and ${isOld} for update skip locked) expired
          limit ${EXECUTIONS_PER_PASS}))
        returning id)
      select count(*)::float8 as count from deleted`,
    // Locked here and checked in the next statement, which sees a manual run that was added just before.
    sql`select set_config('tickless.ended', array(${ended} for update skip locked)::text, true) is not null`,
    sql`with deleted as (
        delete from tickless.schedules s where id = any(current_setting('tickless.ended')::bigint[])
          and (select true from tickless.executions where schedule_id = s.id limit 1) is null
        returning id)
      select count(*)::float8 as count from deleted`,
  ]);
  const [ofLive = 0, ofEnded = 0, , schedules = 0] = results.map(([row]) => row?.count);
  const more = Math.max(ofLive, ofEnded) === EXECUTIONS_PER_PASS || schedules === SCHEDULES_PER_PASS;
  return { executions: ofLive + ofEnded, schedules, more };
}
