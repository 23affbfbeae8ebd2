import type { SqlBackend } from "../../src/local/stand-ins/sql-backends.js";
import { openWorld } from "../support/open-world.js";
import { startInOrder } from "../support/real-work.js";

export type SimulatedDatabase = Awaited<ReturnType<typeof prepareDatabase>>;

/** Migrates an empty database once, for any number of runs, and takes all chance out of it. */
export async function prepareDatabase(empty: SqlBackend) {
  const backend: SqlBackend = {
    ...empty,
    query: (statement) => startInOrder(() => empty.query(statement)),
    transaction: (statements, mode) => startInOrder(() => empty.transaction(statements, mode)),
  };
  const run = (query: string) => empty.query({ query, params: [] });
  await (await openWorld({ database: backend, ticks: false })).close();
  await run(`create or replace function tickless.new_execution_id() returns text language sql volatile
    return 'exe_' || lpad(nextval('tickless.execution_numbers')::text, 5, '0')`);

  return {
    backend,
    /** Truncated, because rows that are due together are claimed in the order in which they lie on disk. */
    async reset() {
      await run(`truncate tickless.executions, tickless.schedules, tickless.workflows, tickless.chore_cursors
        restart identity`);
      await run("select setval('tickless.execution_numbers', 1, false)");
    },
  };
}
