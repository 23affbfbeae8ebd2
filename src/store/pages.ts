import { LIMITS } from "../contract/limits.js";
import { countValues } from "../core/json-text.js";
import type { Database } from "./database.js";
import { at, raw, type Sql, sql } from "./sql.js";

/** A row's position in a list that runs newest first. Neither part ever changes, so paging meets each row once. */
export interface Position {
  time: number;
  id: string | number;
}

export interface Page {
  limit: number;
  offset: number;
  /** The last row of the page before. */
  after?: Position;
}

export interface Listed<Row> {
  rows: Row[];
  /** How many rows the whole list has, whichever page this is. */
  total: number;
  /** Where the next page starts, or null if this is the last page. */
  last: Position | null;
}

/** Reads a page of a small table with a text `id` and a `created_at`. `select` reads the rows that meet a condition. */
export async function listByAge<Row extends { id: string; created_at: number }>(
  database: Database,
  table: string,
  select: (condition: Sql) => Sql,
  { limit, offset, after }: Page,
): Promise<Listed<Row>> {
  const isAhead = after ? sql`(created_at, id) < (${at(after.time)}, ${after.id})` : raw("true");
  const [found, [counted]] = await database.batch<[Row[], { total: number }[]]>([
    sql`${select(isAhead)} order by created_at desc, id desc limit ${limit + 1} offset ${offset}`,
    sql`select count(*)::float8 as total from ${raw(table)}`,
  ]);
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    rows: found.slice(0, limit),
    total: counted?.total ?? 0,
    last: last ? { time: last.created_at, id: last.id } : null,
  };
}

/**
 * Returns as many of the first rows as can be parsed together in memory, and at least one. It counts JSON values rather
 * than bytes, because text such as `[{},{},…]` takes twenty times as much memory once it is parsed.
 */
export function firstThatFit<Row>(
  rows: Row[],
  jsonOf: (row: Row) => string | null,
  maxValues: number = LIMITS.pageValues,
): Row[] {
  const texts = rows.map((row) => jsonOf(row) ?? "");
  if (texts.reduce((sum, text) => sum + text.length, 0) <= 2 * maxValues) return rows;
  let values = 0;
  const overflow = texts.findIndex((text) => {
    values += countValues(text);
    return values > maxValues;
  });
  return overflow < 0 ? rows : rows.slice(0, Math.max(overflow, 1));
}
