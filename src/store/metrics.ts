import { LIMITS } from "../contract/limits.js";
import type { ExecutionStatus } from "../contract/vocabulary.js";
import { type Database, survey } from "./database.js";
import type { ScheduleState } from "./schedules.js";
import { type OwnerFilter, type Scope, visible } from "./scope.js";
import { at, type Sql, sql } from "./sql.js";

const LATENESS_SAMPLE = 200;

export interface Measurements {
  states: Partial<Record<ScheduleState, number>>;
  running: number;
  overdue: number;
  waiting: number;
  /** `lateness` is in milliseconds, for the latest executions that ran when they were scheduled to. */
  buckets: { hour: number; status: ExecutionStatus; count: number; lateness: number[] }[];
}

export interface MetricsWindow {
  now: number;
  overdueBefore: number;
  /** The start of each hour to count. */
  hours: number[];
  statuses: readonly ExecutionStatus[];
}

/** Each count of executions is capped, so the cost does not grow with the history. */
export async function measure(
  database: Database,
  scope: Scope,
  filter: OwnerFilter,
  window: MetricsWindow,
): Promise<Measurements> {
  const schedules = sql`from tickless.schedules s where ${visible("s", scope, filter)} and not s.is_alert`;
  const executions = sql`from tickless.executions e where ${visible("e", scope, filter)}`;
  const countUpToCap = (condition: Sql): Sql =>
    sql`(select count(*)::float8 from (select ${executions} and ${condition} limit ${LIMITS.countedExecutions}) capped)`;
  const inBucket = sql`e.status = bucket.status
    and e.scheduled_for >= tickless.at(hour) and e.scheduled_for < tickless.at(hour + 3600000)`;
  const isPast = sql`e.status = 'pending' and e.scheduled_for <= ${at(window.now)}`;
  const [measurements] = await survey<Measurements>(
    database,
    sql`select
    (select coalesce(json_object_agg(state, count), '{}') from (select state, count(*) ${schedules} group by state) states)
      as states,
    (select count(*)::float8 ${schedules} and s.state = 'active'
      and s.id = any(array(select e.schedule_id ${executions} and e.status = 'running'))) as running,
    ${countUpToCap(sql`${isPast} and e.due_at < ${at(window.overdueBefore)} and e.finished_at is null`)} as overdue,
    ${countUpToCap(sql`${isPast} and e.parked is not null`)} as waiting,
    (select json_agg(json_build_object('hour', hour, 'status', bucket.status, 'count', ${countUpToCap(inBucket)},
        'lateness', array(
          select tickless.ms(started_at) - tickless.ms(ready_at) from (
            select e.started_at, e.ready_at, e.trigger, e.replayed ${executions} and ${inBucket}
              and bucket.status in ('success', 'failed')
            order by e.scheduled_for desc limit ${LATENESS_SAMPLE}) sampled
          where trigger = 'schedule' and not replayed and started_at is not null)))
      from unnest(${window.hours}::float8[]) hour, unnest(${window.statuses}::text[]) bucket(status)) as buckets`,
  );
  return measurements as Measurements;
}
