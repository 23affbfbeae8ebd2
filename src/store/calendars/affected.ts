import type { Exceptions } from "../../calendar/stepping.js";
import { type Database, queryWithoutJit } from "../database.js";
import { SNOOZE_AHEAD } from "../schedules/exceptions.js";
import { at, sql } from "../sql.js";

/** Schedules that have the very same runs. Tenants often share a rule, which is then worked out once for all. */
export interface AlikeSchedules extends Exceptions {
  count: number;
  /** The first few of them. */
  ids: number[];
}

/** Finds a calendar's schedules that have a run by `until`, the commonest first. */
export function findActiveAlike(
  database: Database,
  calendarId: string,
  until: number,
  groups: number,
): Promise<AlikeSchedules[]> {
  return queryWithoutJit(
    database,
    sql`select calendar, skips, snoozed_until, count(*)::float8 as count, to_json((array_agg(id order by id))[1:21]) as ids
    from (
      select s.id, s.calendar, s.skips, s.next_run_at, ${SNOOZE_AHEAD} as snoozed_until from tickless.schedules s
      where s.calendar ->> 'calendarId' = ${calendarId} and s.finished_at is null and s.next_run_at <= ${at(until)}
    ) active group by calendar, skips, snoozed_until order by count(*) desc, min(next_run_at) limit ${groups}`,
  );
}
