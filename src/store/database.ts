import { TicklessError } from "../contract/errors.js";
import { type Sql, sql } from "./sql.js";

export type Row = Record<string, unknown>;

export interface Database {
  query<T = Row>(statement: Sql): Promise<T[]>;
  /** Runs a statement that always returns one row. */
  one<T = Row>(statement: Sql): Promise<T>;
  /** Runs the statements as one transaction. Returns the rows of each statement. */
  batch<T extends unknown[][] = Row[][]>(statements: Sql[]): Promise<T>;
}

/** Runs one outside call under the invocation's timeout and budget. */
export type OutsideCall = <T>(work: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** Something changed between a read and the write that relied on it. Nothing was written. */
export class StaleReadError extends Error {
  override readonly name = "StaleReadError";
}

/** A database that sends even a single statement through this `batch`, which can then add statements of its own. */
export function throughBatch(batch: Database["batch"]): Database {
  const query = async <T>(statement: Sql): Promise<T[]> => (await batch<[T[]]>([statement]))[0];
  return { batch, query, one: async <T>(statement: Sql): Promise<T> => (await query<T>(statement))[0] as T };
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

/** Whether `untilFresh` gave up. Nothing was written, and neither the request nor the database is at fault. */
export function isLostRace(error: unknown): boolean {
  return error instanceof TicklessError && error.code === "busy";
}

/**
 * Repeats a step that reads and then writes, while another writer comes between the two. The tries are few because a
 * Worker has few subrequests. Giving up is a 503 and not a 409, since callers take a 409 as final.
 */
export async function untilFresh<T>(step: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await step();
    } catch (cause) {
      if (!(cause instanceof StaleReadError)) throw cause;
      if (tries === MAX_TRIES) {
        const reason =
          "Other requests kept changing the same data, and this one changed nothing. Wait a moment, and send it again.";
        throw new TicklessError("busy", reason, undefined, { cause });
      }
    }
  }
}
