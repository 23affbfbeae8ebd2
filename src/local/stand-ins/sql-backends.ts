import { Mutex, messages, type PGlite, protocol } from "@electric-sql/pglite";
import pg from "pg";
import { startPglite } from "./embedded-postgres.js";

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
  const database = await startPglite(dataDir);
  const connection = new Mutex();
  const execute = preparingExecutor(database);
  await database.exec("set time zone 'UTC'");
  return {
    query: (statement) => connection.runExclusive(() => execute(statement)),
    transaction: (statements, mode) => connection.runExclusive(() => inTransaction(execute, statements, mode)),
    close: () => connection.runExclusive(() => database.close()),
  };
}

const MAX_PREPARED = 500;
/** After any other, such as ALTER or TRUNCATE, a prepared statement may have the wrong columns or plan. */
const PLAIN_COMMANDS = /^(SELECT|INSERT|UPDATE|DELETE|SET|BEGIN|COMMIT|ROLLBACK)$/;

/**
 * PGlite's own query() converts values by type and takes six round trips; this takes one. It keeps statements prepared,
 * because in WebAssembly most take longer to plan than to run.
 */
function preparingExecutor(database: PGlite): Execute {
  const { serialize } = protocol;
  const names = new Map<string, string>();
  let count = 0;
  return async ({ query, params }) => {
    const known = names.get(query);
    const name = known ?? `statement_${++count}`;
    const request = Buffer.concat([
      ...(known ? [] : [serialize.parse({ name, text: query })]),
      serialize.bind({ statement: name, values: params }),
      serialize.describe({ type: "P" }),
      serialize.execute({}),
      serialize.sync(),
    ]);
    const result = readResult(await database.execProtocolStream(request));
    names.set(query, name);
    if (!PLAIN_COMMANDS.test(result.command) || names.size > MAX_PREPARED) {
      names.clear();
      await database.execProtocolStream(serialize.query("deallocate all"));
    }
    return result;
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
