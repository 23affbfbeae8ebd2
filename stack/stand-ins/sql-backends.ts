import pg from "pg";
import { connectToPglite, type TextResult } from "../../src/store/drivers/pglite/connection.js";

export interface SqlStatement {
  query: string;
  params: (string | null)[];
}

export type SqlResult = TextResult;

export interface SqlBackend {
  query(statement: SqlStatement): Promise<SqlResult>;
  /** Runs all statements or none. `mode` is SQL to follow BEGIN, such as "read only". */
  transaction(statements: SqlStatement[], mode?: string): Promise<SqlResult[]>;
  close(): Promise<void>;
}

type Execute = (statement: SqlStatement) => Promise<SqlResult>;

async function inTransaction(execute: Execute, statements: SqlStatement[], mode = ""): Promise<SqlResult[]> {
  await execute({ query: `begin ${mode}`, params: [] });
  try {
    const results: SqlResult[] = [];
    for (const statement of statements) results.push(await execute(statement));
    await execute({ query: "commit", params: [] });
    return results;
  } catch (error) {
    // A lost connection fails the rollback too, and the first error says more.
    await execute({ query: "rollback", params: [] }).catch(() => {});
    throw error;
  }
}

/** Postgres inside this process, kept in `dataDir` or else in memory. */
export async function openPglite(dataDir?: string): Promise<SqlBackend> {
  const { use, close } = await connectToPglite(dataDir);
  const withConnection = <T>(work: (execute: Execute) => Promise<T>): Promise<T> =>
    use((execute) => work(({ query, params }) => execute({ text: query, params })));
  return {
    query: (statement) => withConnection((execute) => execute(statement)),
    transaction: (statements, mode) => withConnection((execute) => inTransaction(execute, statements, mode)),
    close,
  };
}

const keepText = (text: string): string => text;

/** A real server. Broken connections are dropped, so the backend outlives a restart of it. */
export async function openPostgres(url: string): Promise<SqlBackend> {
  const pool = new pg.Pool({
    connectionString: url,
    max: 20,
    options: "-c TimeZone=UTC",
    types: { getTypeParser: () => keepText },
  });
  // Unheard, a connection's error event would end the process. Its query fails all the same.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));

  async function withConnection<T>(work: (execute: Execute) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    let broken = false;
    try {
      return await work(async ({ query, params }) => {
        // The extended protocol refuses several statements in one query, as Neon does.
        const config = { text: query, values: params, rowMode: "array" as const, queryMode: "extended" };
        const { command, rowCount, fields, rows } = await client.query(config);
        return { command, rowCount, fields, rows };
      });
    } catch (error) {
      broken = !(error instanceof pg.DatabaseError && error.severity === "ERROR");
      throw error;
    } finally {
      client.release(broken);
    }
  }

  (await pool.connect()).release();
  return {
    query: (statement) => withConnection((execute) => execute(statement)),
    transaction: (statements, mode) => withConnection((execute) => inTransaction(execute, statements, mode)),
    close: () => pool.end(),
  };
}
