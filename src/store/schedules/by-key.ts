import { LIMITS } from "../../contract/limits.js";
import { withWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { expect, raw, type Sql, sql } from "../sql.js";
import { IS_ALARM } from "./filter.js";
import { rowColumns, type ScheduleName, type ScheduleRow, UNREAD_CONTENT } from "./read.js";

export interface WantedKey extends ScheduleName {
  /**
   * If no live schedule has the key, the newest that has completed or failed will do. So will a cancelled alarm of a
   * Mastra app, or the app's next start would set it again and run the fire that was cancelled.
   */
  keep?: boolean;
  /** The size of the caller's content. Content of another size cannot be the same, so it need not be read. */
  bytes?: number;
  /** The time from which its schedule is seen, if that is before now. */
  as_of?: number;
}

const HAS_WANTED_KEY = raw(`stored.key = wanted.key collate "C"
  and coalesce(stored.tenant_id, '') = coalesce(wanted.tenant_id, '') collate "C"
  and coalesce(stored.workspace_id, '') = coalesce(wanted.workspace_id, '') collate "C"
  and coalesce(stored.user_id, '') = coalesce(wanted.user_id, '') collate "C"`);

// The four branches spell out each combination of null tenant and null user, because the index on keys cannot serve a
// comparison through `coalesce`. Without the index, this would read the thousands of schedules that may share a key.
export const ALL_UNDER_WANTED_KEY = sql`(
    select * from tickless.schedules where key = wanted.key collate "C"
      and tenant_id = wanted.tenant_id collate "C" and user_id = wanted.user_id collate "C"
    union all select * from tickless.schedules where key = wanted.key collate "C"
      and tenant_id = wanted.tenant_id collate "C" and user_id is null and wanted.user_id is null
    union all select * from tickless.schedules where key = wanted.key collate "C"
      and tenant_id is null and wanted.tenant_id is null and user_id = wanted.user_id collate "C"
    union all select * from tickless.schedules where key = wanted.key collate "C"
      and tenant_id is null and user_id is null and wanted.tenant_id is null and wanted.user_id is null) stored
  where ${HAS_WANTED_KEY}`;

const NEWEST_FINISHED = sql`(select max(id) from ${ALL_UNDER_WANTED_KEY}
    and (state in ('completed', 'failed') or state = 'cancelled' and ${IS_ALARM})
    and id <> all(coalesce(nullif(current_setting('tickless.created', true), ''), '{}')::bigint[]))`;

export function wantedKeys(keys: WantedKey[]): Sql {
  return sql`json_to_recordset(${JSON.stringify(keys)})
    wanted(key text, tenant_id text, workspace_id text, user_id text, keep boolean, bytes integer, as_of float8)`;
}

/**
 * Finds the schedules that have these keys. It ignores the caller's scope, because a key is taken even if its schedule
 * targets a workflow that the caller cannot see. To bound memory, it reads no more content than the caller sent, plus
 * one page for schedules that are to be kept.
 */
export async function findByKeys(database: Database, now: number, keys: WantedKey[]): Promise<ScheduleRow[]> {
  const content = sql`case when octet_length(s.content) = bytes or keep and kept_bytes <= ${LIMITS.pageBytes}
    then s.content else ${UNREAD_CONTENT} end`;
  const rows = await database.query<ScheduleRow>(sql`
    with found as materialized (
      select keep, bytes, as_of, coalesce(
        (select id from tickless.schedules stored where ${HAS_WANTED_KEY} and stored.finished_at is null),
        case when keep then ${NEWEST_FINISHED} end) as id
      from ${wantedKeys(keys)}
    ), sized as materialized (
      select found.*, sum(nullif(size, bytes)) filter (where keep) over (order by found.id) as kept_bytes
      from found, lateral (select octet_length(content) as size from tickless.schedules
        where id = found.id offset 0) stored)
    select existing.* from sized, lateral (
      select ${rowColumns(sql`coalesce(sized.as_of, ${now})`, content)} from tickless.schedules s where s.id = sized.id offset 0) existing`);
  return withWorkingDays(database, rows);
}

/**
 * Put this after the creation of schedules with these keys. The unique index makes that creation wait for a racing one,
 * but covers only live schedules. If the other schedule has already finished, only this check stops a second run.
 */
export function expectNoneFinishedUnder(keys: ScheduleName[]): Sql {
  return expect(sql`not exists (select from ${wantedKeys(keys)} where ${NEWEST_FINISHED} is not null)`, "a key");
}
