import type { Place, Planned } from "../../calendar/stepping.js";
import type { ScopeFields } from "../../contract/vocabulary.js";
import { type Database, queryWithoutJit } from "../database.js";
import type { Scope } from "../scope.js";
import { allOf, raw, sql } from "../sql.js";
import { SNOOZE_AHEAD } from "./exceptions.js";
import { matchingSchedules, type ScheduleSearch } from "./filter.js";

export interface PlannedSchedule extends Planned, ScopeFields {
  key: string | null;
  label: string | null;
  workflow_id: string;
  /** The schedule sends nothing before this time. */
  first_at: number;
  /** Whether the read stopped at this schedule because the calendars so far had reached the limit in bytes. */
  is_over_bytes: boolean;
}

/** A pause holds a snooze until the pause ends. One without an end leaves it no time. */
const SNOOZE_SENT_AT = sql`(select case when s.state <> 'paused' then ahead
    when ahead is not null and s.paused_until is not null then greatest(ahead, tickless.ms(s.paused_until)) end
  from (select ${SNOOZE_AHEAD} offset 0) snooze(ahead))`;

const MAX_BYTES = 8 * 1024 * 1024;

/** Finds the first `count` schedules that may send something in (after, to], ordered by the earliest time they may. */
export function findPlannedSchedules(
  database: Database,
  scope: Scope,
  { schedule_id, ...search }: ScheduleSearch & { schedule_id?: number },
  { after, to, count }: { after: Place; to: number; count: number },
): Promise<PlannedSchedule[]> {
  const condition = allOf(
    matchingSchedules(scope, search),
    schedule_id !== undefined && sql`s.id = ${schedule_id}`,
    raw("s.finished_at is null and s.workflow_id not in (select id from tickless.workflows where paused)"),
  );
  return queryWithoutJit<PlannedSchedule>(
    database,
    sql`
    select * from (
    select s.id::float8, s.key, s.label, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, s.calendar, s.skips,
      s.max_runs - s.run_count as runs_left, first.starts_at, first.snoozed_until, first.first_at,
      sum(octet_length(s.calendar::text)) over (order by first.first_at, s.id) > ${MAX_BYTES} as is_over_bytes,
      sum(octet_length(s.calendar::text)) over (order by first.first_at, s.id) - octet_length(s.calendar::text)
        as bytes_before
    from (
      select id, starts_at, snoozed_until, least(starts_at, snoozed_until) as first_at from (
        select s.id, ${SNOOZE_SENT_AT} as snoozed_until,
          s.once_at is not null and s.snooze_execution_id is null and s.state = 'active' as fires_once,
          tickless.ms(case when s.state = 'paused' then s.paused_until
            else coalesce(case when s.next_run_at is not null then s.once_at end,
              s.next_run_at - tickless.jitter(s.id, s.jitter_secs)) end) as starts_at
        from tickless.schedules s where ${condition} offset 0) live
      where least(starts_at, snoozed_until) <= ${to}
        and not (fires_once and (starts_at, id) <= (${after.time}::float8, ${after.id}::bigint))
      order by first_at, id limit ${count}) first
    join tickless.schedules s on s.id = first.id) sized
    where bytes_before <= ${MAX_BYTES} order by first_at, id`,
  );
}
