// The calls of schema/functions/erase_scope.sql.
import { LIMITS } from "../contract/limits.js";
import type { ScopeFields } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import type { Origin } from "./events.js";
import type { Written } from "./executions/settle.js";
import { FUNCTIONS } from "./function-set.js";
import { at, sql } from "./sql.js";

/** One call deletes at most this many finished executions, and as many events, so that it holds its locks briefly. */
const ROWS_PER_CALL = 2000;

interface Erased extends Written {
  count: number;
  more: boolean;
}

export async function spansTenants(database: Database, scope: Partial<ScopeFields>): Promise<boolean> {
  const statement = sql`select ${FUNCTIONS}.spans_tenants(${JSON.stringify(scope)}) as spans`;
  return (await database.one<{ spans: boolean }>(statement)).spans;
}

export async function eraseScope(
  database: Database,
  now: number,
  scope: Partial<ScopeFields>,
  origin: Origin,
): Promise<Erased> {
  const { erased } = await database.one<{ erased: Erased }>(sql`select ${FUNCTIONS}.erase_scope(${at(now)},
    ${JSON.stringify(scope)}, ${LIMITS.bulkPageSize}, ${ROWS_PER_CALL}, ${JSON.stringify(origin)}) as erased`);
  return erased;
}
