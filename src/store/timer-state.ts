// What the processes of `tickless start` share through Postgres.
import type { Database } from "./database.js";
import { at, sql } from "./sql.js";

export const NOTIFY_CHANNEL = "tickless";

export async function notify(database: Database, text: string): Promise<void> {
  await database.query(sql`select pg_notify(${NOTIFY_CHANNEL}, ${text})`);
}

/**
 * Returns whether this process is to do the chores. Only one caller gets true, and then none until `next`. A stored
 * time at or after `tooFar` came from a wrong clock and is ignored, or the chores would stop until then.
 */
export async function takeChoresTurn(database: Database, now: number, next: number, tooFar: number): Promise<boolean> {
  const taken = await database.query(sql`
    insert into tickless.timer_state as state (next_chores_at) values (${at(next)})
    on conflict (is_only_row) do update set next_chores_at = excluded.next_chores_at
    where (state.next_chores_at > ${at(now)} and state.next_chores_at < ${at(tooFar)}) is not true
    returning true`);
  return taken.length > 0;
}

export async function readStoredMetrics<T>(database: Database): Promise<T | null> {
  const [row] = await database.query<{ metrics: T | null }>(sql`select metrics from tickless.timer_state`);
  return row?.metrics ?? null;
}

export async function storeMetrics(database: Database, metrics: object): Promise<void> {
  await database.query(sql`
    insert into tickless.timer_state (metrics) values (${JSON.stringify(metrics)}::json)
    on conflict (is_only_row) do update set metrics = excluded.metrics`);
}
