// The writes that apps have made in their own transactions. schema/functions/inbox/ has the SQL.
import type { ScopeFields } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import { sqlStateOf } from "./drivers/driver.js";
import { FUNCTIONS } from "./function-set.js";
import { allOf, at, expect, raw, type Sql, sql } from "./sql.js";

export interface Entry extends ScopeFields {
  id: number;
  action: "schedule" | "cancel" | "signal";
  called_at: number;
  /** A database role. */
  called_by: string;
  workflow_id: string;
  key: string | null;
  /** A JSON object. */
  request: string;
  /** The ids of later entries that only repeat this one, and are deleted with it. */
  repeats?: number[];
}

/** The entries that must be applied before a request goes on: those on some keys, on one schedule's key, or all. */
export type AwaitedEntries = { keys: string[] } | { scheduleId: number } | "all";

/** What the functions send on the timer's channel when a transaction commits. */
export const INBOX_NOTICE = "inbox";

export const IS_INBOX_ON: Sql = raw("exists (select from tickless.inbox_state where is_only_row and is_on)");
export const HAS_UNREAD_ENTRIES: Sql = sql`${FUNCTIONS}.has_unread_entries()`;

/** A page ends early at this size, which bounds the memory that reading it takes. */
const PAGE_BYTES = 1024 * 1024;

function selectPage(condition: Sql, count: number): Sql {
  return sql`
    select id::float8, action, tickless.ms(called_at) as called_at, called_by, workflow_id, key, tenant_id, workspace_id,
      user_id, request
    from (
      select *, sum(octet_length(request)) over (order by id) - octet_length(request) as bytes_before
      from (select * from tickless.inbox where ${condition} order by id limit ${count}) oldest) sized
    where bytes_before < ${PAGE_BYTES} order by sized.id`;
}

/**
 * Takes the turn to read until `endsAt`, and returns the oldest entries. Returns none if another drain has the turn. A
 * turn that ends much later than a new one would came from a wrong clock, and is ignored.
 */
export function takeTurnAndRead(database: Database, now: number, endsAt: number, count: number): Promise<Entry[]> {
  return database.query(sql`
    with turn as (
      insert into tickless.inbox_turn as held (ends_at) select ${at(endsAt)} where ${HAS_UNREAD_ENTRIES}
      on conflict (is_only_row) do update set ends_at = excluded.ends_at
      where held.ends_at <= ${at(now)} or held.ends_at > ${at(2 * endsAt - now)}
      returning true)
    ${selectPage(raw("exists (select from turn)"), count)}`);
}

export async function endTurn(database: Database, endsAt: number): Promise<void> {
  await database.query(sql`update tickless.inbox_turn set ends_at = '-infinity' where ends_at = ${at(endsAt)}`);
}

function isAmong(awaited: AwaitedEntries): Sql {
  if (awaited === "all") return raw("true");
  if ("keys" in awaited) return sql`key = any(${awaited.keys}::text[])`;
  return sql`key = (select key from tickless.schedules where id = ${awaited.scheduleId})`;
}

/** Fails its batch as stale if one of these entries is unread. */
export function expectNoneUnread(awaited: AwaitedEntries): Sql {
  return expect(sql`not exists (select from tickless.inbox where ${isAmong(awaited)})`, "the inbox");
}

/** The id of the newest of these entries, or 0. */
export async function findNewestId(database: Database, awaited: AwaitedEntries): Promise<number> {
  const newest = sql`select coalesce(max(id), 0)::float8 as id from tickless.inbox where ${isAmong(awaited)}`;
  return (await database.one<{ id: number }>(newest)).id;
}

export function readAwaited(
  database: Database,
  awaited: AwaitedEntries,
  upToId: number,
  count: number,
): Promise<Entry[]> {
  return database.query(selectPage(allOf(isAmong(awaited), sql`id <= ${upToId}`), count));
}

/** Put it first in the transaction that applies the entries. If it fails, `isTakenByAnother` is true of the error. */
export function takeEntries(entries: Entry[]): Sql {
  const ids = entries.flatMap(({ id, repeats = [] }) => [id, ...repeats]);
  return sql`select ${FUNCTIONS}.take_entries(${ids}::bigint[])`;
}

export function isTakenByAnother(error: unknown): boolean {
  return sqlStateOf(error) === "TL410";
}

export interface NamedSchedule {
  entry_id: number;
  /** Null if no live schedule has the key, or the key is ambiguous. */
  live_id: number | null;
  is_ambiguous: boolean;
}

/** Finds the schedule that each cancel or signal means. It leaves out an entry that another reader has taken. */
export function findNamedSchedules(database: Database, entries: Entry[]): Promise<NamedSchedule[]> {
  return database.query(sql`
    select entry.id::float8 as entry_id, live_id::float8, is_ambiguous
    from tickless.inbox entry, ${FUNCTIONS}.find_named_schedule(entry)
    where entry.id = any(${entries.map(({ id }) => id)}::bigint[])`);
}

export interface RefusalRecord {
  entry: Pick<Entry, "action" | "workflow_id" | "key" | keyof ScopeFields>;
  label: string;
  content: string;
  error: string;
}

export function recordRefusals(now: number, refusals: RefusalRecord[]): Sql {
  return sql`select ${FUNCTIONS}.record_refusals(${at(now)}, ${JSON.stringify(refusals)})`;
}

export interface InboxStatus {
  is_on: boolean;
  unread: number;
  /** The time of the call that made the oldest unread entry. */
  oldest_at: number | null;
}

export function readInboxStatus(database: Database): Promise<InboxStatus> {
  return database.one(sql`
    select ${IS_INBOX_ON} as is_on, count(*)::float8 as unread, tickless.ms(min(called_at)) as oldest_at
    from tickless.inbox`);
}

/** Turns the inbox on or off, and lets these roles call its three functions. It does all of that or none. */
export async function setUpInbox(database: Database, isOn: boolean, roles: string[]): Promise<void> {
  const grants = roles.flatMap((role) => {
    // A grant takes no parameters, so the role is quoted as an identifier.
    const grantee = raw(`"${role.replaceAll('"', '""')}"`);
    return [
      sql`grant usage on schema tickless to ${grantee}`,
      sql`grant execute on function tickless.schedule(text), tickless.cancel(text), tickless.signal(text) to ${grantee}`,
    ];
  });
  await database.batch([
    sql`insert into tickless.inbox_state as state (is_on) values (${isOn})
      on conflict (is_only_row) do update set is_on = excluded.is_on where state.is_on <> excluded.is_on`,
    ...grants,
  ]);
}

/** Whether a schedule is the record of a refused entry, which must never run. record_refusals gives it this calendar. */
export function isRefusal({ calendar }: { calendar: { kind: string } }): boolean {
  return calendar.kind === "refused";
}

/** `isRefusal`, as a condition on the schedules aliased `s`. */
export const IS_REFUSAL: Sql = raw("(s.calendar ->> 'kind' = 'refused') is true");
