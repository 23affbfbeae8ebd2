// The calls of schema/functions/database_identity.sql, which says when a database counts as a copy.
import type { Database } from "./database.js";
import { FUNCTIONS } from "./function-set.js";
import { type Sql, sql } from "./sql.js";

/** A condition that only reads. `url` is the deployment's TICKLESS_URL, here and below. */
export function isCopy(url: string): Sql {
  return sql`${FUNCTIONS}.is_copy(${url})`;
}

export function selectIsCopy(url: string): Sql {
  return sql`select ${isCopy(url)} as is_copy`;
}

export async function readIsCopy(database: Database, url: string): Promise<boolean> {
  return (await database.one<{ is_copy: boolean }>(selectIsCopy(url))).is_copy;
}

/** Like `selectIsCopy`, and it also records the identity of a database that is no copy. */
export function checkIdentity(url: string): Sql {
  return sql`select ${FUNCTIONS}.check_identity(${url}) as is_copy`;
}

/** Makes this database the original. Returns whether it was a copy. */
export async function adopt(database: Database, url: string): Promise<boolean> {
  const record = sql`select ${FUNCTIONS}.record_identity(${url})`;
  const [[before]] = await database.batch<[[{ is_copy: boolean }], unknown[]]>([selectIsCopy(url), record]);
  return before.is_copy;
}
