import type { Row } from "../database.js";
import type { Driver, Statement } from "./driver.js";

/** Runs a statement on one connection, after those that were given before it. */
export type Run = (statement: TextStatement) => Promise<Row[]>;

/** Its parameters are in Postgres's text format. */
export interface TextStatement {
  text: string;
  params: (string | null)[];
}

/** Lends a connection to some work, and ends the work if the signal aborts. */
export type WithSession = <T>(signal: AbortSignal, work: (run: Run) => Promise<T>) => Promise<T>;

const BEGIN: TextStatement = { text: "begin", params: [] };
const COMMIT: TextStatement = { text: "commit", params: [] };

/** A driver for anything that speaks Postgres's own protocol. */
export function sessionDriver(withSession: WithSession): Driver {
  return {
    query: (statement, signal) => withSession(signal, (run) => run(inText(statement))),
    transaction: (statements, signal) => withSession(signal, (run) => runTransaction(run, statements)),
  };
}

/**
 * Hands every statement over at once, so a connection that pipelines needs one round trip, and holds no lock while it
 * waits for us. After an error Postgres refuses the later statements, and takes the commit as a rollback.
 */
async function runTransaction(run: Run, statements: Statement[]): Promise<Row[][]> {
  // A value that cannot be converted must fail before anything is sent, or the other statements would commit.
  const all = [BEGIN, ...statements.map(inText), COMMIT];
  const outcomes = await Promise.allSettled(all.map((statement) => run(statement)));
  const results = outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
  return results.slice(1, -1);
}

function inText({ text, params }: Statement): TextStatement {
  return { text, params: params.map(toText) };
}

/** A parameter as node-postgres sends it. */
export function toText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return `{${value.map(toArrayItem).join(",")}}`;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function toArrayItem(item: unknown): string {
  const text = toText(item);
  if (text === null) return "NULL";
  return Array.isArray(item) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`;
}
