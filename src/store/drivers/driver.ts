/** What each way of reaching Postgres provides, and how that becomes the store's `Database`. */
import { TicklessError } from "../../contract/errors.js";
import { type Database, type OutsideCall, type Row, StaleReadError } from "../database.js";
import type { Sql } from "../sql.js";

export interface Statement {
  text: string;
  params: unknown[];
}

/**
 * A driver keeps nothing in a session between calls, so it works behind a transaction pooler. Its rows have the types
 * of node-postgres: `int8` is text, `timestamptz` is a Date, and JSON is parsed. Postgres's own errors carry their
 * `code`.
 */
export interface Driver {
  query(statement: Statement, signal: AbortSignal): Promise<Row[]>;
  /** Runs all of the statements or none, and returns the rows of each. */
  transaction(statements: Statement[], signal: AbortSignal): Promise<Row[][]>;
}

/** A driver that holds connections, or the database itself. */
export interface ClosableDriver extends Driver {
  close(): Promise<void>;
}

// These are the codes of `tickless.expect`, a unique violation and a deadlock. Reading again and retrying cures each.
const STALE_READ_CODES = ["TL409", "23505", "40P01"];
// These codes mean that a schema, table, function, column or type is missing.
const OUTDATED_SCHEMA_CODES = ["3F000", "42P01", "42883", "42703", "42704"];
// These classes cover a failed connection or sign-in, an unknown database, lack of resources, and a shutdown or a
// cancelled query. Hyperdrive reports its own failures to connect under 58.
const UNAVAILABLE_CLASSES = ["08", "28", "3D", "53", "57", "58"];

/** The store's view of a driver. Each call runs under the invocation's timeout and budget. */
export function connect(driver: Driver, call: OutsideCall): Database {
  async function query<T>(statement: Sql): Promise<T[]> {
    const rendered = statement.render();
    return (await call((signal) => driver.query(rendered, signal)).catch(translate)) as T[];
  }
  return {
    query,
    one: async <T>(statement: Sql): Promise<T> => (await query<T>(statement))[0] as T,
    async batch<T>(statements: Sql[]): Promise<T> {
      const rendered = statements.map((statement) => statement.render());
      return (await call((signal) => driver.transaction(rendered, signal)).catch(translate)) as T;
    },
  };
}

/** Postgres's code for an error, if it came from Postgres. A socket's errors have codes too, which begin with E. */
export function sqlStateOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" && /^(?!E)[0-9A-Z]{5}$/.test(code) ? code : undefined;
}

function translate(cause: unknown): never {
  const code = sqlStateOf(cause);
  if (!code || UNAVAILABLE_CLASSES.includes(code.slice(0, 2))) {
    const reason =
      "The database did not answer. A change may or may not have been saved: check, or repeat it with the same " +
      "`key` or Idempotency-Key.";
    throw new TicklessError("database_unavailable", reason, undefined, { cause });
  }
  if (OUTDATED_SCHEMA_CODES.includes(code)) {
    const reason = "The database schema is missing or older than this release. Run `npx tickless migrate`.";
    throw new TicklessError("schema_outdated", reason, undefined, { cause });
  }
  if (STALE_READ_CODES.includes(code)) throw new StaleReadError((cause as Error).message, { cause });
  throw cause;
}
