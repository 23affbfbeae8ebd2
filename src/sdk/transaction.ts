/** Sends one statement through an app's own database client. Each client is known by its shape, so none is imported. */

import { refuseInvalidValues } from "./invalid-values.js";

/** A transaction of pg, postgres.js, Drizzle, Kysely or Prisma. */
export type Transaction =
  | { $queryRawUnsafe(...args: never[]): unknown }
  | { executeQuery(...args: never[]): unknown }
  | { query(...args: never[]): unknown }
  | { unsafe(...args: never[]): unknown }
  | { execute(...args: never[]): unknown };

/** SQL with one placeholder, `$1`, and its value. */
export interface Statement {
  text: string;
  values: [string];
}

export type Action = "schedule" | "cancel" | "signal";

type Send = (...args: unknown[]) => PromiseLike<unknown>;

/** The arguments for each client's method, in the order in which the methods are looked for. */
const ARGUMENTS: Record<string, (statement: Statement) => unknown[]> = {
  // Prisma
  $queryRawUnsafe: ({ text, values }) => [text, ...values],
  // Kysely takes a query that has been compiled.
  executeQuery: ({ text, values }) => [
    { sql: text, parameters: values, query: { kind: "RawNode", sqlFragments: [text], parameters: [] }, queryId: {} },
  ],
  // pg, and clients like it, such as Neon's and PGlite
  query: ({ text, values }) => [text, values],
  // postgres.js
  unsafe: ({ text, values }) => [text, values],
  // Drizzle asks what its `sql` tag makes for the text and the parameters.
  execute: ({ text, values }) => [{ getSQL: () => ({ toQuery: () => ({ sql: text, params: values }) }) }],
};

/** The request is sent as text. As JSON, some clients would encode it a second time. */
export function statementFor(action: Action, request: object): Statement {
  refuseInvalidValues(request);
  return { text: `select tickless.${action}($1::text) as answer`, values: [JSON.stringify(request)] };
}

function methodOf(client: unknown): string | undefined {
  return Object.keys(ARGUMENTS).find(
    (name) => typeof (client as Record<string, unknown> | null)?.[name] === "function",
  );
}

/** Whether an argument is a transaction, or has one as `tx`. */
export function holdsTransaction(value: unknown): boolean {
  return isTransaction(value) || isTransaction((value as { tx?: unknown } | null)?.tx);
}

export function isTransaction(value: unknown): boolean {
  return methodOf(value) !== undefined;
}

/** Returns the function's answer. The client's own errors pass through, so that it rolls back as usual. */
export async function runIn(tx: Transaction, statement: Statement): Promise<unknown> {
  const client = tx as unknown as Record<string, Send | undefined> | null;
  const method = methodOf(tx);
  const argumentsOf = method && ARGUMENTS[method];
  const result = method && argumentsOf && (await client?.[method]?.(...argumentsOf(statement)));
  const rows = (result as { rows?: unknown } | undefined)?.rows ?? result;
  // Without its row, nothing shows that the statement has run.
  if (Array.isArray(rows) && rows.length === 1) return Object.values(rows[0])[0];
  throw new TypeError(
    "tx: must be a transaction of pg, postgres.js, Drizzle, Kysely or Prisma. With another client, use statement().",
  );
}
