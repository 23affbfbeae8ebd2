// What the claim would do with a run, for a page that says so before it is asked for.
import { LIMITS } from "../../contract/limits.js";
import { iso } from "../../core/time.js";
import { type Database, queryWithoutJit } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, sql } from "../sql.js";

/** Whether a manual run of the schedule would meet another that it must not overlap. */
export async function wouldOverlap(database: Database, now: number, scheduleId: number): Promise<boolean> {
  const run = { id: "", schedule_id: scheduleId, scheduled_for: iso(now + 1), attempt: 0, earlier_attempts: 0 };
  const rows = await database.query(sql`
    select from tickless.schedules s join tickless.workflows w on w.id = s.workflow_id
    where s.id = ${scheduleId} and s.overlap <> 'allow' and ${FUNCTIONS}.is_overlapping(
      json_populate_record(null::tickless.executions, ${JSON.stringify(run)}), s.overlap, w.paused)`);
  return rows.length > 0;
}

/** What becomes of the runs that a workflow's pause holds, if it is resumed now. */
export interface HeldRuns {
  held: number;
  expired: number;
  /** How many meet an earlier run of a schedule whose overlap is "skip". */
  skipped: number;
  /** Whether some of the rest may give way to a later run of their schedule, while they wait at a limit. */
  may_give_way: boolean;
}

export async function forecastHeldRuns(database: Database, now: number, workflowId: string): Promise<HeldRuns> {
  const [forecast] = await queryWithoutJit<HeldRuns>(
    database,
    sql`with held as (
      select e.id, e.schedule_id, e.scheduled_for, s.catch_up = 'latest' and is_untried as may_give_way,
        (is_untried and e.trigger = 'schedule'
          and ${at(now)} >= e.ready_at + make_interval(secs => s.expires_after_secs + 1)) is true as is_expired,
        s.overlap = 'skip' and is_untried and e.id is distinct from s.snooze_execution_id as may_be_skipped,
        s.overlap = 'skip' and ${FUNCTIONS}.is_overlapping(e, s.overlap, false) as is_blocked
      from tickless.executions e join tickless.schedules s on s.id = e.schedule_id,
        lateral (select e.attempt = e.earlier_attempts and not e.replayed) untried(is_untried)
      where e.workflow_id = ${workflowId} and e.parked = 'held' limit ${LIMITS.countedExecutions}
    ), placed as (
      select *, row_number() over (partition by schedule_id, is_expired order by scheduled_for, id) as place from held)
    select count(*)::float8 as held, (count(*) filter (where is_expired))::float8 as expired,
      (count(*) filter (where not is_expired and may_be_skipped and (is_blocked or place > 1)))::float8 as skipped,
      (bool_or(may_give_way and not is_expired and not may_be_skipped and place > 1) and (
        select max_concurrency is not null or limits is not null from tickless.workflows where id = ${workflowId}
      )) is true as may_give_way
    from placed`,
  );
  return forecast as HeldRuns;
}
