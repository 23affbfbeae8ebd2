import type { Exceptions } from "../../calendar/stepping.js";
import { type Database, queryWithoutJit } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { SCHEDULE_NAME, type ScheduleName } from "../monitoring/overview.js";
import { type Scope, visible } from "../scope.js";
import { at, sql } from "../sql.js";
import { SNOOZE_AHEAD } from "./exceptions.js";

export interface UpcomingRow {
  schedule: ScheduleName;
  workflow_id: string;
  /** A paused schedule has no pending execution, so the end of its pause stands for its first run after that. */
  kind: "occurrence" | "snooze" | "pause_end" | "retry" | "other";
  scheduled_for: number;
  at: number;
  is_held: boolean;
  /** Null if the run cannot come at another time than `at`. */
  exceptions: Exceptions | null;
}

/**
 * The indexes are ordered by `scheduled_for`, but jitter and retries start an execution later than that. So this many
 * executions on each side of now are read, and then sorted by when they are due.
 */
const SAMPLE = 1000;

/** Finds the next runs. It reads pending executions, which have an index for every scope, unlike `next_run_at`. */
export function findUpcoming(database: Database, scope: Scope, now: number, count: number): Promise<UpcomingRow[]> {
  const pending = sql`select e.id, e.schedule_id, e.scheduled_for, e.due_at, e.error from tickless.executions e
    where ${visible("e", scope)} and e.status = 'pending'`;
  return queryWithoutJit(
    database,
    sql`
    select ${SCHEDULE_NAME} as schedule, s.workflow_id,
      tickless.ms(soon.scheduled_for) as scheduled_for, tickless.ms(soon.due_at) as at,
      case when soon.id is null then 'pause_end' when soon.error is not null then 'retry'
        when soon.id = s.next_execution_id then 'occurrence' when soon.id = s.snooze_execution_id then 'snooze'
        else 'other' end as kind,
      (select paused from tickless.workflows where id = s.workflow_id) is true as is_held,
      case when soon.id is null or s.skips is not null or s.snooze_execution_id is not null
        or s.calendar ->> 'calendarId' is not null then json_build_object(
        'calendar', ${FUNCTIONS}.calendar_of(s.calendar), 'skips', s.skips,
          'snoozed_until', ${SNOOZE_AHEAD}) end as exceptions
    from (
      select * from (
        (${pending} and e.scheduled_for > ${at(now)} order by e.scheduled_for limit ${SAMPLE})
        union all
        (${pending} and e.scheduled_for <= ${at(now)} order by e.scheduled_for desc limit ${SAMPLE})
        union all
        (select null, s.id, s.paused_until, s.paused_until, null from tickless.schedules s
          where ${visible("s", scope)} and s.paused_until is not null and s.state = 'paused'
          order by s.paused_until limit ${count})) sampled
      where due_at is not null order by due_at, id limit ${count}) soon
    join tickless.schedules s on s.id = soon.schedule_id and ${visible("s", scope)}
    order by soon.due_at, soon.id`,
  );
}
