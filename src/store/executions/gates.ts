import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { sql } from "../sql.js";

const LONGEST_PER_MS = 86_400_000;
const GATES_PER_PASS = 5000;

/** Deletes the gates that no rate can still need. A rate `by` user would otherwise keep a gate for every past user. */
export async function pruneGates(database: Database, now: number): Promise<void> {
  await database.query(sql`
    delete from tickless.gates where (workflow_id, name) in (
      select workflow_id, name from tickless.gates
      where due_at is null and last_start < ${now - LONGEST_PER_MS}
        and not ${FUNCTIONS}.is_anyone_waiting(workflow_id, name)
      limit ${GATES_PER_PASS} for update skip locked)`);
}
