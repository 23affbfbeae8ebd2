import type { Database } from "../database.js";
import { at, expect, type Sql, sql } from "../sql.js";

export interface Incident {
  id: string;
  workflow_id: string;
  schedule_id: number;
  label: string | null;
  status: "failed" | "missed" | "skipped" | "retrying";
  occurrences: number;
  error: string | null;
}

/** Finds the executions that ended badly and have not been in an alert yet, oldest first. */
export function findUnreported(database: Database, since: number, count: number): Promise<Incident[]> {
  return database.query(sql`
    select e.id, e.workflow_id, e.schedule_id::float8, e.status, coalesce(e.missed_count, 1) as occurrences,
      left(e.error, 200) as error, (select label from tickless.schedules where id = e.schedule_id)
    from tickless.executions e where e.unreported and e.finished_at >= ${at(since)}
    order by e.finished_at, e.id limit ${count}`);
}

/**
 * Marks the executions as reported, without waiting for any lock. It fails as stale if another tick is reporting one of
 * them or one has been reopened, so that no alert is sent twice or about a run that is open again.
 */
export function markReported(ids: string[]): Sql {
  return sql`with marked as (
      update tickless.executions set unreported = false where id = any(array(
        select id from tickless.executions where id = any(${ids}) and unreported is true for update skip locked))
      returning id)
    ${expect(sql`(select count(*) from marked) = ${ids.length}`, "what to report")}`;
}
