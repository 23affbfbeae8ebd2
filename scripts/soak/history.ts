import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { HistoryRow } from "./verdict.js";

/** Waits until no execution is open, or the time is up, and reads them all. */
export async function finalHistory(postgresUrl: string, patienceMs: number): Promise<HistoryRow[]> {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  for (const giveUpAt = Date.now() + patienceMs; Date.now() < giveUpAt; await sleep(500)) {
    const open = await client.query("select from tickless.executions where finished_at is null limit 1");
    if (open.rowCount === 0) break;
  }
  const ms = (instant: string): string => `(extract(epoch from ${instant}) * 1000)::float8`;
  const { rows } = await client.query<HistoryRow>(
    `select id, schedule_id::int as "scheduleId", ${ms("scheduled_for")} as "scheduledFor", status,
      ${ms("coalesce(missed_until, scheduled_for)")} as until, trigger = 'manual' as "isManual"
    from tickless.executions`,
  );
  await client.end();
  return rows;
}
