/**
 * Judges each workflow by its endpoint's latest answer. The answers are read from the executions' reports when a page
 * asks, since a record of them for each workflow would cost every settle a write to a row that all of them share.
 */
import { type Database, queryWithoutJit } from "../database.js";
import { IS_ANSWERED_WELL } from "../executions/rows.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, at, raw, type Sql, sql } from "../sql.js";
import { ANSWERED_AT, IS_STILL_FAILING, LAST_REPORT, selectEnded } from "./outcomes.js";
import type { Lately } from "./overview.js";

export interface FailedAnswer {
  workflow_id: string;
  execution_id: string;
  error: string;
  at: number;
}

/** How many of a workflow's newest executions are read for each status. Some of them may have had no answer. */
const SAMPLE = 20;

/**
 * Finds the workflows whose latest answer was a failure, whatever has become of that execution since. A failure from
 * before `since` counts only while the workflow has a live schedule, as nothing else would ever call it again.
 */
export function findFailedAnswers(
  database: Database,
  scope: Scope,
  { workflow_id, isScoped }: Pick<OwnerFilter, "workflow_id"> & { isScoped: boolean },
  { since, now, count }: Lately,
): Promise<FailedAnswer[]> {
  const ofWorkflow = sql`e.workflow_id = w.id and ${visible("e", scope)}`;
  const schedules = sql`from tickless.schedules s where ${visible("s", scope)} and not s.is_alert`;
  const newest = (statuses: string[]): Sql => sql`select e.* from unnest(${statuses}::text[]) wanted(status), lateral (
    select e.id, e.status, e.attempt, e.attempts, e.started_at, e.finished_at from tickless.executions e
    where ${ofWorkflow} and e.status = wanted.status and e.scheduled_for <= ${at(now)}
    order by e.scheduled_for desc limit ${SAMPLE}) e`;
  const afterFailure = { from: raw("tickless.at(failure.at + 1)"), until: at(now + 1000), cap: 1 };
  const workflows = allOf(
    !!workflow_id && sql`w.id = ${workflow_id}`,
    isScoped && sql`w.id in (select s.workflow_id ${schedules})`,
  );
  return queryWithoutJit(
    database,
    sql`select w.id as workflow_id, failure.* from tickless.workflows w, lateral (
      select e.id as execution_id, left(${LAST_REPORT} ->> 'error', 300) as error,
        case when e.status = 'failed' then tickless.ms(e.finished_at) else ${ANSWERED_AT} end as at
      from (${newest(["failed", "cancelled"])} union all (
        select e.id, e.status, e.attempt, e.attempts, e.started_at, e.finished_at from tickless.executions e
        where ${ofWorkflow} and ${IS_STILL_FAILING} limit ${SAMPLE})) e
      where ${LAST_REPORT} ->> 'error' is not null order by at desc limit 1) failure
    where ${workflows} and case
      when exists (${selectEnded(ofWorkflow, ["success"], afterFailure)}) then false
      when exists (select from (${newest(["running", "suspended", "pending", "cancelled"])}) e
        where ${IS_ANSWERED_WELL} and ${ANSWERED_AT} > failure.at) then false
      else failure.at >= ${since}
        or exists (select ${schedules} and s.workflow_id = w.id and s.state in ('active', 'paused')) end
    order by failure.at desc limit ${count}`,
  );
}
