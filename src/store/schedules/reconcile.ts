/**
 * What a reconcile reads. Its set is a workflow's live, keyed, recurring schedules that no app declares.
 *
 * Every release records an event with each write that a caller asks for, so the newest event's id marks the moment at
 * which a reconcile began. A time would not do, because the hosts' clocks differ.
 */
import { DEFAULT_PLAIN_SETTINGS, FORMER_MAX_RETRIES } from "../../core/defaults.js";
import { withWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { FUNCTION_SET, FUNCTIONS } from "../function-set.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, raw, type Sql, sql } from "../sql.js";
import { ALL_UNDER_WANTED_KEY, wantedKeys } from "./by-key.js";
import { matchesNames, type NameFilter } from "./filter.js";
import { positionColumns, type ScheduleName, type SchedulePosition } from "./read.js";

export interface ScheduleSet {
  scope: Scope;
  filter: OwnerFilter & NameFilter & { workflow_id: string };
}

export interface MemberRow {
  id: number;
  name: string;
  fingerprint: string;
  pause: "own" | "bulk" | null;
  /** Whether its `max_retries` is the default of a release that had no automatic retries. */
  has_former_default: boolean;
}

const PAGE_SIZE = 5000;
/** Postgres parses each member's content, so a page of large schedules must end early to be read in time. */
const PAGE_CONTENT_BYTES = 16 * 2 ** 20;

const IS_LIVE = raw("s.state in ('active', 'paused')");

const SETTINGS = raw(
  Object.keys(DEFAULT_PLAIN_SETTINGS)
    .map((column) =>
      column === "max_retries"
        ? `'max_retries', ${FUNCTION_SET}.max_retries_of(s.max_retries, s.automatic_retries)`
        : `'${column}', s.${column}`,
    )
    .join(", "),
);

// A reconcile often follows a large write, which the statistics do not show yet. Postgres would then read and sort the
// whole set for each page, and the time would grow with the square of the set's size.
const USE_INDEXES = sql`select set_config(name, 'off', true)
  from unnest('{enable_seqscan,enable_bitmapscan,enable_sort,jit}'::text[]) name`;

/** A condition on the schedules aliased `s`, which leaves their state open. */
function belongsTo({ scope, filter }: ScheduleSet): Sql {
  const isKept = raw("not s.is_alert and (s.key is not null and s.once_at is null and s.app is null) is true");
  return allOf(visible("s", scope, filter), matchesNames(filter), isKept);
}

/** A trigger or a backfill adds runs, and leaves the schedule itself as it was. */
function isWrittenSince(id: Sql, since: number): Sql {
  return sql`(select true from tickless.events written where written.schedule_id = ${id}
    and (written.id > ${since}::bigint and written.action not in ('trigger', 'backfill')) is true limit 1) is true`;
}

/** Reads the members after an id. It reads the mark first, so that no write can be missing from both. */
export async function listMembers(
  database: Database,
  set: ScheduleSet,
  after: number,
): Promise<{ members: MemberRow[]; next: number | null; since: number }> {
  const inState = (state: string): Sql => sql`(select s.id, octet_length(s.content) as bytes from tickless.schedules s
    where ${belongsTo(set)} and s.state = ${state} and s.id > ${after}::bigint order by s.id limit ${PAGE_SIZE})`;
  const [, [mark], found] = await database.batch<[unknown[], [{ since: number }], (MemberRow & { bytes: number })[]]>([
    USE_INDEXES,
    sql`select coalesce(max(id), 0)::float8 as since from tickless.events`,
    sql`select s.id::float8, page.bytes,
        ${FUNCTIONS}.digest_of(jsonb_build_array(s.key, s.tenant_id, s.workspace_id, s.user_id)) as name,
        ${FUNCTIONS}.digest_of(jsonb_build_object(
          'timing', s.timing, 'content', ${FUNCTIONS}.jsonb_or_null(s.content), ${SETTINGS})) as fingerprint,
        case when s.state = 'paused' then case when s.has_own_pause then 'own' else 'bulk' end end as pause,
        s.automatic_retries is null and s.max_retries = ${FORMER_MAX_RETRIES} as has_former_default
      from (
        select id, bytes, sum(bytes) over (order by id) - bytes as bytes_before
        from (${inState("active")} union all ${inState("paused")}) live order by id limit ${PAGE_SIZE}
      ) page, lateral (select * from tickless.schedules where id = page.id offset 0) s
      where page.bytes_before < ${PAGE_CONTENT_BYTES} order by page.id`,
  ]);
  const isFull = found.length === PAGE_SIZE || found.reduce((sum, { bytes }) => sum + bytes, 0) >= PAGE_CONTENT_BYTES;
  return { members: found, next: isFull ? (found.at(-1) as MemberRow).id : null, since: mark.since };
}

/** Finds those of the names under which a schedule, live or not, has been written since the mark. */
export function findNamesWrittenSince(
  database: Database,
  names: ScheduleName[],
  since: number,
): Promise<ScheduleName[]> {
  return database.query(sql`select key, tenant_id, workspace_id, user_id from ${wantedKeys(names)}
    where (select true from ${ALL_UNDER_WANTED_KEY} and ${isWrittenSince(raw("stored.id"), since)} limit 1)`);
}

/** Finds those of the ids that are members of the set, and have not been written since the mark. */
export async function findUntouchedMembers(
  database: Database,
  now: number,
  set: ScheduleSet,
  ids: number[],
  since: number,
): Promise<SchedulePosition[]> {
  const rows = await database.query<SchedulePosition>(sql`select ${positionColumns(now)}
    from unnest(${[...new Set(ids)]}::bigint[]) wanted(id),
      lateral (select * from tickless.schedules where id = wanted.id offset 0) s
    where ${belongsTo(set)} and ${IS_LIVE} and not ${isWrittenSince(raw("s.id"), since)}`);
  return withWorkingDays(database, rows);
}

/** Counts the members, without those that were created since the mark. */
export async function countEarlierMembers(database: Database, set: ScheduleSet, since: number): Promise<number> {
  const [, [{ count }]] = await database.batch<[unknown[], [{ count: number }]]>([
    USE_INDEXES,
    sql`select count(*)::float8 as count from tickless.schedules s where ${belongsTo(set)} and ${IS_LIVE}
      and (select true from tickless.events created where created.schedule_id = s.id
        and (created.id > ${since}::bigint and created.action = 'create') is true limit 1) is null`,
  ]);
  return count;
}
