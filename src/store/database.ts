import { NeonDbError, neon, neonConfig } from "@neondatabase/serverless";
import { TicklessError } from "../contract/errors.js";
import { type Sql, sql } from "./sql.js";

export type Row = Record<string, unknown>;

export interface Database {
  query<T = Row>(statement: Sql): Promise<T[]>;
  /** Runs a statement that always returns one row. */
  one<T = Row>(statement: Sql): Promise<T>;
  /** Runs the statements as one transaction, in one round trip. Returns the rows of each statement. */
  batch<T extends unknown[][] = Row[][]>(statements: Sql[]): Promise<T>;
}

/** Runs one outside call under the invocation's timeout and budget. */
export type OutsideCall = <T>(work: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** Something changed between a read and the write that relied on it. Nothing was written. */
export class StaleReadError extends Error {
  override readonly name = "StaleReadError";
}

// These are the codes of `tickless.expect`, a unique violation and a deadlock. Reading again and retrying cures each.
const STALE_READ_CODES = ["TL409", "23505", "40P01"];
// These codes mean that a schema, table, function, column or type is missing.
const OUTDATED_SCHEMA_CODES = ["3F000", "42P01", "42883", "42703", "42704"];
// These classes cover a failed connection or sign-in, an unknown database, lack of resources, and a shutdown or a
// cancelled query.
const UNAVAILABLE_CLASSES = ["08", "28", "3D", "53", "57"];

// Neon's proxies for local use speak plain HTTP on the database's own port. This setting is process-wide.
const hostedEndpoint = neonConfig.fetchEndpoint;
neonConfig.fetchEndpoint = (host, port, options) => {
  if (host === "127.0.0.1" || host === "localhost") return `http://${host}:${port || 5432}/sql`;
  return typeof hostedEndpoint === "string" ? hostedEndpoint : hostedEndpoint(host, port, options);
};

// The driver has one fetch for the whole process, so what is particular to a request travels among its options.
const usualFetch = neonConfig.fetchFunction;
neonConfig.fetchFunction = (url: string, { send, ...init }: RequestInit & { send?: typeof fetch }) =>
  (send ?? usualFetch ?? fetch)(url, init);

export function connect(url: string, call: OutsideCall, send?: typeof fetch): Database {
  const driver = neon(url);
  async function query<T>(statement: Sql): Promise<T[]> {
    const { text, params } = statement.render();
    const rows = call(async (signal) => driver.query(text, params, { fetchOptions: { signal, send } }));
    return (await rows.catch(translate)) as T[];
  }
  return {
    query,
    one: async <T>(statement: Sql): Promise<T> => (await query<T>(statement))[0] as T,
    async batch<T>(statements: Sql[]): Promise<T> {
      const queries = statements
        .map((statement) => statement.render())
        .map(({ text, params }) => driver.query(text, params));
      const results = call((signal) => driver.transaction(queries, { fetchOptions: { signal, send } }));
      return (await results.catch(translate)) as T;
    },
  };
}

/** A database that sends even a single statement through this `batch`, which can then add statements of its own. */
export function throughBatch(batch: Database["batch"]): Database {
  const query = async <T>(statement: Sql): Promise<T[]> => (await batch<[T[]]>([statement]))[0];
  return { batch, query, one: async <T>(statement: Sql): Promise<T> => (await query<T>(statement))[0] as T };
}

function translate(cause: unknown): never {
  const code = cause instanceof NeonDbError ? cause.code : undefined;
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

/** The same database, with each write preceded in its transaction by these checks. */
export function guarded(database: Database, guards: Sql[]): Database {
  if (guards.length === 0) return database;
  return throughBatch(
    async <T>(statements: Sql[]) => (await database.batch([...guards, ...statements])).slice(guards.length) as T,
  );
}

/**
 * Runs a read that may span many rows. Its estimated cost is high enough for Postgres to compile it first, and the
 * compilation would take far longer than the read.
 */
export async function queryWithoutJit<T>(database: Database, statement: Sql): Promise<T[]> {
  return (await database.batch<[Row[], T[]]>([sql`set local jit = off`, statement]))[1];
}

const MAX_TRIES = 8;

/** Repeats a step that reads and then writes, for as long as another writer comes between the two. */
export async function untilFresh<T>(step: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await step();
    } catch (cause) {
      if (!(cause instanceof StaleReadError)) throw cause;
      if (tries === MAX_TRIES) {
        const reason = "Other requests kept changing the same data, and this one changed nothing. Send it again.";
        throw new TicklessError("conflict", reason, undefined, { cause });
      }
    }
  }
}
