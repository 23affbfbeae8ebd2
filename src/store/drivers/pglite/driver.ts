import { types } from "@neondatabase/serverless";
import type { Row } from "../../database.js";
import type { ClosableDriver } from "../driver.js";
import { sessionDriver } from "../session.js";
import type { PgliteConnection, TextResult } from "./connection.js";

export function pgliteDriver(connection: PgliteConnection): ClosableDriver {
  const driver = sessionDriver((signal, work) =>
    connection.use((execute) => {
      // A statement cannot be interrupted in WebAssembly, but one whose caller has given up need not begin.
      signal.throwIfAborted();
      return work(async (statement) => readRows(await execute(statement)));
    }),
  );
  return { ...driver, close: connection.close };
}

/** PGlite's own parsers give other types, such as a number for `int8`, so these are the other drivers' parsers. */
export function readRows({ fields, rows }: TextResult): Row[] {
  const columns = fields.map(({ name, dataTypeID }) => ({ name, parse: types.getTypeParser(dataTypeID) }));
  return rows.map((texts) =>
    Object.fromEntries(
      columns.map(({ name, parse }, index) => [name, texts[index] === null ? null : parse(texts[index])]),
    ),
  );
}
