// These queries find the workflows that keep failing, so that an alert comes long before their runs' retries are over.
import { LIMITS } from "../../contract/limits.js";
import type { Database } from "../database.js";
import { at, expect, raw, type Sql, sql } from "../sql.js";
import type { Incident } from "./alerts.js";
import { HAS_FAILED_ATTEMPT, selectEnded } from "./outcomes.js";

/** A run must have been failing for this long to raise an alert. A deploy or a restart is usually over sooner. */
const ALERT_AFTER_MS = 5 * 60_000;
const NEW_SPELL_AFTER_MS = 86_400_000;

/**
 * Selects the executions that wait for a retry, with the time `since` which they have been failing. One that is held
 * back is left out, because nobody knows whether it would still fail. The limit is for each workflow, or one large
 * outage would hide the others.
 */
const FAILING: Sql = sql`select failing.*
  from (select distinct e.workflow_id from tickless.executions e where ${HAS_FAILED_ATTEMPT}) troubled, lateral (
    select e.id, e.workflow_id, e.schedule_id, e.error,
      (e.attempts -> e.attempt::text -> 'failing' ->> 'since')::float8 as since
    from tickless.executions e
    where e.workflow_id = troubled.workflow_id and ${HAS_FAILED_ATTEMPT}
      and (e.status = 'pending' and e.due_at is not null and e.attempt > e.earlier_attempts) is true
    limit ${LIMITS.countedExecutions}) failing`;

/** An expression for the time at which the next execution will have been failing long enough for an alert. */
export function nextFailureAlert(now: number): Sql {
  return sql`(select min(since) + ${ALERT_AFTER_MS} from (${FAILING}) f where since > ${now - ALERT_AFTER_MS})`;
}

/**
 * Finds the executions that have been failing for five minutes. A workflow gets one alert for each spell of failure, so
 * those that have had one are left out. A failure begins a new spell if one of the workflow's runs has succeeded
 * between the last alert and that failure. It also does so a day after that alert, because retention may have deleted
 * such a success.
 */
export function findFailing(database: Database, now: number, count: number): Promise<Incident[]> {
  const sinceAlert = { from: raw("a.raised_at"), until: raw("tickless.at(w.since)"), cap: 1 };
  return database.query(sql`
    with failing as materialized (
      select * from (${FAILING}) f where since <= ${now - ALERT_AFTER_MS}
        and (select not is_alert from tickless.schedules where id = f.schedule_id)
    ), unreported as (
      select w.workflow_id from (select workflow_id, max(since) as since from failing group by workflow_id) w
      left join tickless.failure_alerts a on a.workflow_id = w.workflow_id
      where a.raised_at is null or w.since > tickless.ms(a.raised_at) + ${NEW_SPELL_AFTER_MS}
        or exists (${selectEnded(raw("e.workflow_id = w.workflow_id"), ["success"], sinceAlert)}))
    select f.id, f.workflow_id, f.schedule_id::float8, 'retrying' as status, 1 as occurrences,
      left(f.error, 200) as error, (select label from tickless.schedules where id = f.schedule_id)
    from failing f join unreported using (workflow_id) order by f.since, f.id limit ${count}`);
}

/** Records the alert. It fails as stale if another tick has just raised one, since a new spell takes five minutes. */
export function markFailingReported(now: number, workflowIds: string[]): Sql {
  return sql`with marked as (
      insert into tickless.failure_alerts as a select id, ${at(now)} from unnest(${workflowIds}::text[]) id order by id
      on conflict (workflow_id) do update set raised_at = excluded.raised_at
        where a.raised_at <= ${at(now - ALERT_AFTER_MS)}
      returning workflow_id)
    ${expect(sql`(select count(*) from marked) = ${workflowIds.length}`, "what to report")}`;
}

/**
 * Fails as stale if one of the schedules has been deleted, or the alert would store the label and the error of one that
 * has just been erased. The lock makes a later erase wait until it can see the alert. Only a delete conflicts with it,
 * so retries that are under way cannot put the alert off.
 */
export function expectStillStored(scheduleIds: number[]): Sql {
  const ids = [...new Set(scheduleIds)];
  const stored = sql`select from tickless.schedules where id = any(${ids}::bigint[]) for key share skip locked`;
  return expect(sql`(select count(*) from (${stored}) stored) = ${ids.length}`, "what to report");
}
