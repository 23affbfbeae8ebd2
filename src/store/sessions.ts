import type { Database } from "./database.js";
import { at, sql } from "./sql.js";

/** Also forgets the sessions that have expired since they were ended, so the table needs no chore. */
export async function recordEndedSession(database: Database, now: number, id: string, expires: number): Promise<void> {
  await database.batch([
    sql`delete from tickless.ended_sessions where id = any(array(
      select id from tickless.ended_sessions where expires_at < ${at(now)} for update skip locked))`,
    sql`insert into tickless.ended_sessions values (${id}, ${at(expires)}) on conflict do nothing`,
  ]);
}

export async function isSessionEnded(database: Database, id: string): Promise<boolean> {
  return (await database.query(sql`select from tickless.ended_sessions where id = ${id}`)).length > 0;
}
