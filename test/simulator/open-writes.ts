// Real lock contention that still replays exactly. A write of the steady load runs on a connection of its own, and
// stays uncommitted while virtual time passes, so every other statement meets the locks that it holds.
import pg from "pg";
import type { SqlBackend, SqlStatement } from "../../stack/stand-ins/sql-backends.js";

/** Postgres's code for a statement that gave up waiting for a lock. */
export const LOCK_NOT_AVAILABLE = "55P03";

/** Virtual time stands still during a statement, so one that waited for an open write would wait for ever. */
export async function refuseToWait(backend: SqlBackend) {
  for (const query of ["alter role current_user set lock_timeout = 1", "set lock_timeout = 1"]) {
    await backend.query({ query, params: [] });
  }
}

export function openWritesOn(url: string) {
  const pool = new pg.Pool({
    connectionString: url,
    options: "-c TimeZone=UTC",
    types: { getTypeParser: () => String },
  });
  // Unheard, the error of an idle connection would end the process when the server stops.
  pool.on("error", () => {});
  const open: pg.PoolClient[] = [];
  async function end(client: pg.PoolClient, command: "commit" | "rollback") {
    open.splice(open.indexOf(client), 1);
    await client.query(command);
    client.release();
  }
  return {
    async begin(statements: SqlStatement[]) {
      const client = await pool.connect();
      open.push(client);
      try {
        await client.query("begin");
        const results = [];
        for (const { query, params } of statements) {
          const { command, rowCount, fields, rows } = await client.query({
            text: query,
            values: params,
            rowMode: "array",
          });
          results.push({ command, rowCount, fields, rows });
        }
        return { results, commit: () => end(client, "commit") };
      } catch (error) {
        await end(client, "rollback");
        throw error;
      }
    },
    rollBack: () => Promise.all([...open].map((client) => end(client, "rollback"))),
  };
}
