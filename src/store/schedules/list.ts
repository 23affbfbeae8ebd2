import { LIMITS } from "../../contract/limits.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { withWorkingDays } from "../calendars/working-days.js";
import { type Database, queryWithoutJit } from "../database.js";
import { firstThatFit, type Listed, type Page } from "../pages.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, raw, sql } from "../sql.js";
import { matchingSchedules, type ScheduleSearch } from "./filter.js";
import { fillingPage, readSchedules, type ScheduleRow, selectSchedules } from "./read.js";

// The live schedule is not always the newest with its key, because a snooze or a resume can revive an older one.
const LIVE_OR_NEWEST = raw("coalesce(max(s.id) filter (where s.finished_at is null), max(s.id + 0))");

export async function listSchedules(
  database: Database,
  now: number,
  scope: Scope,
  search: ScheduleSearch,
  { limit, offset, after }: Page,
): Promise<Listed<ScheduleRow>> {
  const isAhead = after ? sql`id < ${after.id}::bigint` : raw("true");
  const ids = sql`select id from matched where ${isAhead} order by id desc limit ${limit} offset ${offset}`;
  const onPage = fillingPage(ids, "desc", LIMITS.pageBytes);
  // One pass over an index serves both the page and the counts.
  const listed = await queryWithoutJit<ScheduleRow & { total: number; ahead: number }>(
    database,
    sql`
    with matched as materialized (select id from tickless.schedules s where ${matchingSchedules(scope, search)})
    select total, ahead, listed.*
    from (select count(*)::float8 as total, (count(*) filter (where ${isAhead}))::float8 as ahead from matched) counted
    left join (${selectSchedules(now, onPage)}) listed on true order by listed.id desc`,
  );
  const { total = 0, ahead = 0 } = listed[0] ?? {};
  const found = listed.filter((row) => row.id !== null);
  const rows = await withWorkingDays(
    database,
    firstThatFit(found, ({ content }) => content),
  );
  const last = offset + rows.length < ahead ? rows.at(-1) : undefined;
  return { rows, total, last: last ? { time: 0, id: last.id } : null };
}

/** Reads these schedules, oldest first, until their content is as much as one request can have created or kept. */
export function findSchedulesById(
  database: Database,
  now: number,
  scope: Scope,
  ids: number[],
): Promise<ScheduleRow[]> {
  const fits = sql`s.id = any(array(
    select id from (
      select id, sum(octet_length(content)) over (order by id) as bytes
      from tickless.schedules s where id = any(${ids}::bigint[]) and ${visible("s", scope)}
    ) sized where bytes <= ${LIMITS.requestBytes + LIMITS.pageBytes}))`;
  return readSchedules(database, now, fits);
}

/**
 * Finds the schedule with this key in exactly the scope that was asked for: the live one, or else the newest. If there
 * is none, it looks in narrower scopes. If several of those have the key, it returns two schedules, so that the caller
 * can tell that the key is ambiguous.
 */
export function findSchedulesByKey(
  database: Database,
  now: number,
  scope: Scope,
  key: string,
  filter: OwnerFilter,
): Promise<ScheduleRow[]> {
  const matches = sql`from tickless.schedules s where s.key = ${key} and ${visible("s", scope, filter)}`;
  const unnamed = SCOPE_FIELDS.filter((field) => (filter[field] ?? scope[field]) === null);
  const isExact = allOf(...unnamed.map((field) => raw(`s.${field} is null`)));
  const condition = sql`s.id = any(array(
    with exact as materialized (select ${LIVE_OR_NEWEST} as id ${matches} and ${isExact}),
    one as materialized (select id, tenant_id, workspace_id, user_id ${matches} limit 1),
    other as materialized (select s.id ${matches} and (select id from exact) is null
      and (s.tenant_id, s.workspace_id, s.user_id) is distinct from
        ((select tenant_id from one), (select workspace_id from one), (select user_id from one))
      limit 1)
    select coalesce((select id from exact), (select one.id from one, other), (select ${LIVE_OR_NEWEST} ${matches}))
    union all select id from other))`;
  return readSchedules(database, now, condition);
}
