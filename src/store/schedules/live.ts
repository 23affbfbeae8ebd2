import { type Database, queryWithoutJit } from "../database.js";
import type { Scope } from "../scope.js";
import { sql } from "../sql.js";
import { matchingSchedules, type ScheduleSearch } from "./filter.js";

export interface LiveSchedule {
  id: number;
  /** Its label, or else its key. */
  name: string | null;
  /** How many match in all. */
  total: number;
}

/** Finds the oldest few live schedules that match. */
export function findLiveSchedules(
  database: Database,
  scope: Scope,
  search: ScheduleSearch,
  count: number,
): Promise<LiveSchedule[]> {
  return queryWithoutJit(
    database,
    sql`select s.id::float8, coalesce(s.label, s.key) as name, (count(*) over ())::float8 as total
    from tickless.schedules s where ${matchingSchedules(scope, { ...search, status: "live" })}
    order by s.id limit ${count}`,
  );
}
