import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { type Scope, visible } from "../scope.js";
import { at, expect, type Sql, sql } from "../sql.js";

function liveCount(scope: Scope, most: number): Sql {
  return sql`select count(*)::float8 as count from (
    select from tickless.schedules s
    where s.state in ('active', 'paused') and not s.is_alert and ${visible("s", scope)} limit ${most}) live`;
}

/** Counts the scope's live schedules, and stops at `most`. */
export async function countLiveSchedules(database: Database, scope: Scope, most: number): Promise<number> {
  return (await database.one<{ count: number }>(liveCount(scope, most))).count;
}

/** Fails the batch as stale if the scope has over `most` live schedules. It must come before any schedule's lock. */
export function expectLiveAtMost(scope: Scope, most: number): Sql[] {
  return expectUnderLock(scope, sql`(${liveCount(scope, most + 1)}) <= ${most}`, "the number of schedules");
}

/** A snooze is stored as a manual run, but stands in for occurrences and so adds no work. */
function requestedCount(scope: Scope, most: number): Sql {
  return sql`select count(*)::float8 as count from (
    select from tickless.executions e
    where e.status in ('pending', 'running', 'suspended') and (e.trigger <> 'schedule' or e.replayed)
      and e.id is distinct from (select snooze_execution_id from tickless.schedules where id = e.schedule_id)
      and ${visible("e", scope)} limit ${most}) requested`;
}

/** Counts the scope's open runs that a caller asked for, and stops at `most`. */
export async function countRequestedRuns(database: Database, scope: Scope, most: number): Promise<number> {
  return (await database.one<{ count: number }>(requestedCount(scope, most))).count;
}

/** Like `expectLiveAtMost`, for the open runs that a caller asked for. */
export function expectRequestedRunsAtMost(scope: Scope, most: number): Sql[] {
  return expectUnderLock(scope, sql`(${requestedCount(scope, most + 1)}) <= ${most}`, "the number of runs");
}

/** A key's triggers, backfills and snoozed runs of one schedule after a time. */
export interface RecentRequests {
  scheduleId: number;
  keyId: string;
  after: number;
}

/**
 * A snooze counts only once its run has begun, so that it can be changed until then. A manual run does not say who
 * asked for it, so it is counted against the key of the last trigger or snooze before it.
 */
function lastRequest({ scheduleId, keyId, after }: RecentRequests): Sql {
  return sql`select tickless.ms(max(at)) as at from (
    select at from tickless.events
    where schedule_id = ${scheduleId} and key_id = ${keyId} and action in ('trigger', 'backfill') and at > ${at(after)}
    union all select scheduled_for from tickless.executions e
    where schedule_id = ${scheduleId} and scheduled_for > ${at(after)} and trigger = 'manual' and attempt > 0
      and ${keyId} = (select key_id from tickless.events
        where schedule_id = e.schedule_id and (action = 'snooze' and at < e.scheduled_for
          or action = 'trigger' and at <= e.scheduled_for)
        order by id desc limit 1)) requests`;
}

export async function findLastRequest(database: Database, recent: RecentRequests): Promise<number | null> {
  return (await database.one<{ at: number | null }>(lastRequest(recent))).at;
}

export function expectNoRequest(scope: Scope, recent: RecentRequests): Sql[] {
  return expectUnderLock(scope, sql`(${lastRequest(recent)}) is null`, "the last run");
}

function expectUnderLock(scope: Scope, condition: Sql, what: string): Sql[] {
  // The lock is on the scope's widest field, so that a tenant's key and the keys of its users also take turns.
  const owner = scope.tenant_id ?? scope.workspace_id ?? scope.user_id ?? "";
  return [
    sql`select ${FUNCTIONS}.lock_quota(${owner})`,
    // The check is a separate statement, because only a later statement sees what the writer that last had the lock
    // has written.
    expect(condition, what),
  ];
}
