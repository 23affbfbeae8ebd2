/**
 * An entry that its app no longer declares becomes an ordinary cancelled schedule, which retention deletes in time. It
 * remembers what it was, because the entry often comes back, as when an old build syncs during a rollout.
 */
import type { Origin } from "./events.js";
import { FUNCTIONS } from "./function-set.js";
import { rowColumns } from "./schedules/read.js";
import { at, expect, raw, type Sql, sql } from "./sql.js";

const REMEMBERED = ["app", "state", "finished_at", "paused_until", "pause_reason", "has_own_pause"];
const COLUMNS = raw(REMEMBERED.join(", "));
const AS_JSON = raw(`jsonb_build_object(${REMEMBERED.map((column) => `'${column}', ${column}`).join(", ")})`);

/** Selects the latest removed entry under each of these keys, as it was before its removal. */
export function selectRemovedEntries(now: number, app: string, keys: string[]): Sql {
  return sql`select ${rowColumns(now, raw("s.content"))}
    from tickless.schedules stored, jsonb_populate_record(stored, stored.before_removal) s
    where stored.id = any(array(
      select max(id) from tickless.schedules
      where key = any(${keys}) and (before_removal ->> 'app' = ${app}) is true group by key))`;
}

/** Put this before the write that cancels the schedules, which erases their pauses and the times of their retries. */
export function rememberEntries(ids: number[]): Sql {
  return sql`update tickless.schedules s set app = null, before_removal = ${AS_JSON} || jsonb_build_object('retries', (
      select coalesce(jsonb_object_agg(id, case when status = 'pending' then coalesce(held_due_at, due_at) end), '{}')
      from tickless.executions where schedule_id = s.id and finished_at is null and attempt > 0))
    where id = any(${ids}::bigint[])`;
}

/**
 * Put this after the write that cancels the schedules. That write leaves a finished schedule as it is, so this cancels
 * those too. Otherwise a resume or a snooze could revive such a schedule outside its app, and retention would count
 * from its end instead of from its removal.
 */
export function closeEntries(now: number, ids: number[]): Sql {
  return sql`update tickless.schedules
    set state = 'cancelled', finished_at = ${at(now)}, updated_at = ${at(now)}, revision = revision + 1
    where id = any(${ids}::bigint[]) and state <> 'cancelled'`;
}

/**
 * Gives removed entries back to their app. One that was active has no next execution, so it returns paused, and the
 * write that follows must resume it. It fails as stale if one has been deleted since it was read.
 */
export function returnEntries(now: number, ids: number[], origin: Origin): Sql[] {
  return [
    holdCancelledRetries(now, ids),
    sql`with returned as (
        update tickless.schedules s set before_removal = null, updated_at = ${at(now)},
          (${COLUMNS}) = (select ${COLUMNS} from jsonb_populate_record(s, s.before_removal))
        where id = any(${ids}::bigint[]) and before_removal is not null
        returning id)
      ${expect(sql`(select count(*) from returned) = ${ids.length}`, "a removed entry")}`,
    sql`update tickless.schedules set state = 'paused' where id = any(${ids}::bigint[]) and state = 'active'`,
    // Other executions that a pause had held stay cancelled, so their mark is removed. Otherwise the resume would take
    // a one-off's cancelled run for one that it is releasing, and would not reopen it.
    sql`update tickless.executions set held_due_at = null
      where schedule_id = any(${ids}::bigint[]) and (status = 'cancelled' and held_due_at is not null) is true`,
    sql`select ${FUNCTIONS}.record_events(${at(now)}, ${ids}, 'create', ${JSON.stringify(origin)})`,
  ];
}

/**
 * Brings back the retries that the removal of a live entry cancelled, as a pause would have held them. The resume
 * releases each at its own time, and the usual rules then say whether it may still start. An attempt that was under way
 * at the removal counts only if its report shows that a further one was planned.
 */
function holdCancelledRetries(now: number, ids: number[]): Sql {
  return sql`update tickless.executions e set
      status = 'pending', finished_at = null, stopped = true, parked = 'paused', gate = null,
      held_due_at = coalesce(retry.due_at::timestamptz, ${at(now)}), error = e.attempts -> e.attempt::text ->> 'error'
    from tickless.schedules s, jsonb_each_text(s.before_removal -> 'retries') retry(id, due_at)
    where s.id = any(${ids}::bigint[]) and s.before_removal ->> 'state' in ('active', 'paused')
      and e.id = retry.id collate "C" and e.status = 'cancelled'
      and jsonb_exists_any(e.attempts -> e.attempt::text, '{failing,snoozed}')`;
}
