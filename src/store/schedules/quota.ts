import type { Database } from "../database.js";
import { type Scope, visible } from "../scope.js";
import { expect, type Sql, sql } from "../sql.js";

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
  // The lock is on the scope's widest field, so that a tenant's key and the keys of its users also take turns.
  const owner = scope.tenant_id ?? scope.workspace_id ?? scope.user_id ?? "";
  return [
    sql`select pg_advisory_xact_lock(hashtext('tickless quota'), hashtext(${owner}))`,
    // The count is a separate statement, because only a later statement sees what the writer that last had the lock
    // created.
    expect(sql`(${liveCount(scope, most + 1)}) <= ${most}`, "the number of schedules"),
  ];
}
