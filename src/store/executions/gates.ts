import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, sql } from "../sql.js";

const LONGEST_PER_MS = 86_400_000;
const GATES_PER_PASS = 5000;

/** Deletes the gates that no limit still needs, and makes stalled ones due. Returns whether any became due. */
export async function tendGates(database: Database, now: number): Promise<boolean> {
  const call = sql`select ${FUNCTIONS}.tend_gates(${at(now)}, ${now - LONGEST_PER_MS}, ${GATES_PER_PASS}) as is_due`;
  return (await database.one<{ is_due: boolean }>(call)).is_due;
}
