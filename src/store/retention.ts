import type { Database } from "./database.js";
import { pruneEvents } from "./events.js";
import { pruneIdempotencyKeys } from "./idempotency.js";
import { at, raw, type Sql, sql } from "./sql.js";

const KEPT_PER_SCHEDULE = 10;
const SCHEDULES_PER_PASS = 2000;
const ROWS_PER_PASS = 5000;

export interface Pruned {
  executions: number;
  schedules: number;
  events: number;
  idempotency_keys: number;
  /** How many finished schedules are old enough to delete but stay, because an execution is open or recent. */
  kept: number;
  /** Whether the pass stopped at one of its limits, so that more may be left to delete. */
  more: boolean;
}

/**
 * Deletes a bounded amount of old history, and never waits for a lock. It goes through the schedules from where the
 * last pass stopped. A scan of executions by age would have to read past the same old rows that must stay each time.
 */
export async function pruneHistory(database: Database, now: number, cutoff: number): Promise<Pruned> {
  const results = await database.batch<{ count: number }[][]>([
    pruneWalkedSchedules(cutoff),
    lockEndedSchedules(cutoff),
    pruneEndedSchedules(cutoff),
    deleteEmptySchedules(),
    pruneEvents(cutoff, ROWS_PER_PASS),
    pruneIdempotencyKeys(now, ROWS_PER_PASS),
  ]);
  const [ofWalked = 0, ended = 0, ofEnded = 0, schedules = 0, events = 0, idempotency_keys = 0] = results.map(
    ([row]) => row?.count,
  );
  return {
    executions: ofWalked + ofEnded,
    schedules,
    events,
    idempotency_keys,
    kept: ofEnded === ROWS_PER_PASS ? 0 : ended - schedules,
    more: Math.max(ofWalked, ofEnded, events, idempotency_keys) === ROWS_PER_PASS || ended === SCHEDULES_PER_PASS,
  };
}

const ENDED = raw("current_setting('tickless.ended')::bigint[]");

// `is true` stops the planner from using an index on `finished_at` instead of the index on the schedule.
function isOld(cutoff: number): Sql {
  return sql`(finished_at < ${at(cutoff)}) is true`;
}

function positionOf(walk: string): Sql {
  return sql`coalesce((select position from tickless.chore_cursors where chore = ${walk}), 0)`;
}

/** Deletes old executions of live schedules and of recurring ones. A live schedule keeps its latest few. */
function pruneWalkedSchedules(cutoff: number): Sql {
  return sql`with walked as materialized (
      select id, finished_at is null as is_live from tickless.schedules
      where (finished_at is null or once_at is null) and id >= ${positionOf("retention")}
      order by id limit ${SCHEDULES_PER_PASS}
    ), picked as materialized (
      select expired.* from walked, lateral (
        select id, schedule_id from tickless.executions
        where schedule_id = walked.id and scheduled_for < ${at(cutoff)} and ${isOld(cutoff)}
          and (not is_live or scheduled_for < (
            select scheduled_for from tickless.executions where schedule_id = walked.id and finished_at <= 'infinity'
            order by scheduled_for desc offset ${KEPT_PER_SCHEDULE - 1} limit 1))
        for update skip locked) expired
      limit ${ROWS_PER_PASS}
    ), moved as (
      insert into tickless.chore_cursors select 'retention', case
        when (select count(*) from picked) = ${ROWS_PER_PASS} then (select max(schedule_id) from picked)
        when (select count(*) from walked) = ${SCHEDULES_PER_PASS} then (select max(id) + 1 from walked)
        else 0 end
      on conflict (chore) do update set position = excluded.position
    ), deleted as (delete from tickless.executions where id = any(array(select id from picked)) returning id)
    select count(*)::float8 as count from deleted`;
}

/**
 * Locks the next schedules that finished before the cutoff. A later statement checks them for executions, because only
 * that one sees a manual run that was added just before the lock. A schedule that an app declares is left alone, or the
 * next sync would create it anew and it would fire again.
 */
function lockEndedSchedules(cutoff: number): Sql {
  const from = sql`'epoch'::timestamptz + ${positionOf("retention_ended_at")} * interval '1 microsecond'`;
  return sql`select cardinality(set_config('tickless.ended', array(
      select id from tickless.schedules
      where finished_at < ${at(cutoff)} and finished_at >= ${from} and app is null
        and (finished_at > ${from} or id > ${positionOf("retention_ended_id")})
      order by finished_at, id limit ${SCHEDULES_PER_PASS} for update skip locked)::text, true)::bigint[]) as count`;
}

/**
 * Deletes the locked schedules' old executions. Once those are all gone, it moves the cursor past these schedules, or
 * back to the start if they were the last.
 */
function pruneEndedSchedules(cutoff: number): Sql {
  return sql`with deleted as (
      delete from tickless.executions where id = any(array(
        select expired.id from unnest(${ENDED}) ended(id), lateral (
          select id from tickless.executions where schedule_id = ended.id and ${isOld(cutoff)}
            for update skip locked) expired
        limit ${ROWS_PER_PASS}))
      returning id
    ), last as (
      select id, (extract(epoch from finished_at) * 1000000)::bigint as ended_at from tickless.schedules
      where id = (${ENDED})[${SCHEDULES_PER_PASS}]
    ), moved as (
      insert into tickless.chore_cursors select chore, coalesce(position, 0)
      from (values ('retention_ended_at', (select ended_at from last)), ('retention_ended_id', (select id from last)))
        walk(chore, position)
      where (select count(*) from deleted) < ${ROWS_PER_PASS}
      on conflict (chore) do update set position = excluded.position)
    select count(*)::float8 as count from deleted`;
}

function deleteEmptySchedules(): Sql {
  return sql`with deleted as (
      delete from tickless.schedules s where id = any(${ENDED})
        and (select true from tickless.executions where schedule_id = s.id limit 1) is null
      returning id)
    select count(*)::float8 as count from deleted`;
}
