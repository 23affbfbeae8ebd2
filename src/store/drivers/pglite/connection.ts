import { Mutex, messages, type PGlite, protocol } from "@electric-sql/pglite";
import type { TextStatement } from "../session.js";
import { startPglite } from "./start.js";

/** Its values are in Postgres's text format. */
export interface TextResult {
  command: string;
  rowCount: number | null;
  fields: { name: string; dataTypeID: number }[];
  rows: (string | null)[][];
}

export type Execute = (statement: TextStatement) => Promise<TextResult>;

/** The one connection to a Postgres inside this process. */
export interface PgliteConnection {
  /** Lends the connection to one piece of work at a time. Statements run in the order in which they are given. */
  use<T>(work: (execute: Execute) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** The database is kept in `dataDir`, or else in memory. */
export async function connectToPglite(dataDir?: string): Promise<PgliteConnection> {
  const database = await startPglite(dataDir);
  await database.exec("set time zone 'UTC'");
  const [borrowers, statements] = [new Mutex(), new Mutex()];
  const executeNow = preparingExecutor(database);
  const execute: Execute = (statement) => statements.runExclusive(() => executeNow(statement));
  return {
    use: (work) => borrowers.runExclusive(() => work(execute)),
    close: () => borrowers.runExclusive(() => database.close()),
  };
}

const MAX_PREPARED = 500;
/**
 * After a statement of any other kind, such as ALTER or TRUNCATE, a prepared statement may have the wrong columns or
 * plan.
 */
const PLAIN_COMMANDS = /^(SELECT|INSERT|UPDATE|DELETE|SET|BEGIN|COMMIT|ROLLBACK)$/;

/**
 * PGlite's own query() converts values by type and takes six round trips; this takes one. It keeps statements prepared,
 * because in WebAssembly most take longer to plan than to run.
 */
function preparingExecutor(database: PGlite): Execute {
  const { serialize } = protocol;
  const names = new Map<string, string>();
  let count = 0;
  return async ({ text, params }) => {
    const known = names.get(text);
    const name = known ?? `statement_${++count}`;
    const request = Buffer.concat([
      ...(known ? [] : [serialize.parse({ name, text })]),
      serialize.bind({ statement: name, values: params }),
      serialize.describe({ type: "P" }),
      serialize.execute({}),
      serialize.sync(),
    ]);
    const result = readResult(await database.execProtocolStream(request));
    names.set(text, name);
    if (!PLAIN_COMMANDS.test(result.command) || names.size > MAX_PREPARED) {
      names.clear();
      await database.execProtocolStream(serialize.query("deallocate all"));
    }
    return result;
  };
}

function readResult(replies: messages.BackendMessage[]): TextResult {
  const result: TextResult = { command: "", rowCount: null, fields: [], rows: [] };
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
