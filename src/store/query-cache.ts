import type { Database } from "./database.js";
import { sql } from "./sql.js";

/** A cache may be filled a moment after the answer, so one repeat could miss it. */
const ROUNDS = 3;

/** Whether a read can answer with what was true before the last write. */
export async function areReadsCached(database: Database): Promise<boolean> {
  for (let round = 0; round < ROUNDS; round++) {
    const written = await database.one<{ value: number }>(sql`select nextval('tickless.cache_probe')::float8 as value`);
    const read = await database.one<{ value: number }>(
      sql`select last_value::float8 as value from tickless.cache_probe`,
    );
    if (read.value < written.value) return true;
  }
  return false;
}
