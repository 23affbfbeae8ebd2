import { Mutex, messages, PGlite, protocol } from "@electric-sql/pglite";
import pg from "pg";

export interface SqlStatement {
  query: string;
  params: (string | null)[];
}

/** Values are in Postgres's text format; the Neon driver parses them by type id. */
export interface SqlResult {
  command: string;
  rowCount: number | null;
  fields: { name: string; dataTypeID: number }[];
  rows: (string | null)[][];
}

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
  return pgliteBackend(await PGlite.create({ dataDir }));
}

export async function pgliteBackend(database: PGlite): Promise<SqlBackend> {
  const connection = new Mutex();
  const { serialize } = protocol;
  // PGlite's own query() converts values by type and takes six round trips; this takes one.
  const execute: Execute = async ({ query, params }) => {
    const request = Buffer.concat([
      serialize.parse({ text: query }),
      serialize.bind({ values: params }),
      serialize.describe({ type: "P" }),
      serialize.execute({}),
      serialize.sync(),
    ]);
    return readResult(await database.execProtocolStream(request));
  };
  await database.exec("set time zone 'UTC'");
  return {
    query: (statement) => connection.runExclusive(() => execute(statement)),
    transaction: (statements, mode) => connection.runExclusive(() => inTransaction(execute, statements, mode)),
    close: () => connection.runExclusive(() => database.close()),
  };
}

function readResult(replies: messages.BackendMessage[]): SqlResult {
  const result: SqlResult = { command: "", rowCount: null, fields: [], rows: [] };
  for (const reply of replies) {
    if (reply instanceof messages.DataRowMessage) result.rows.push(reply.fields);
    else if (reply instanceof messages.RowDescriptionMessage) result.fields = reply.fields;
    else if (reply instanceof messages.CommandCompleteMessage) {
      const words = reply.text.split(" ");
      const count = Number(words.at(-1));
      result.command = words[0] ?? "";
      result.rowCount = Number.isNaN(count) ? null : count;
    }
  }
  return result;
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
