// Reads of what a pause has held, and of the pauses that a bulk call leaves as they are.
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import type { Scope } from "../scope.js";
import { at, sql } from "../sql.js";
import { matchingSchedules, type ScheduleSearch } from "./filter.js";

export interface HeldWork {
  held: number;
  /** How many of the held executions a resume would make due at once. */
  due: number;
  /** Whether it is a paused one-off to which a resume adds no run. */
  has_its_run: boolean;
}

export async function findHeldWork(database: Database, now: number, scheduleId: number): Promise<HeldWork | undefined> {
  const [row] = await database.query<HeldWork>(sql`
    select work.*, s.state = 'paused' and ${FUNCTIONS}.has_its_run(s) as has_its_run
    from tickless.schedules s, lateral (
      select count(*)::float8 as held,
        (count(*) filter (where parked = 'paused' and held_due_at <= ${at(now)}))::float8 as due
      from tickless.executions where schedule_id = s.id and finished_at is null and stopped) work
    where s.id = ${scheduleId}`);
  return row;
}

/** Counts the paused schedules among the matches: those whose pause is their own, and those whose pause has an end. */
export function countPauses(
  database: Database,
  scope: Scope,
  search: ScheduleSearch,
): Promise<{ own: number; timed: number }> {
  return database.one(sql`
    select (count(*) filter (where s.has_own_pause))::float8 as own, count(s.paused_until)::float8 as timed
    from tickless.schedules s where ${matchingSchedules(scope, search)} and s.state = 'paused'`);
}
