import { expect, raw, type Sql, sql } from "./sql.js";

export type RevisedTable = "workflows" | "calendars";

/** Locks a row, and fails the batch as stale unless the row is still as it was read. */
export function expectRevision(table: RevisedTable, row: { id: string; revision: number; created_at: number }): Sql {
  const isAsRead = sql`(select revision = ${row.revision} and tickless.ms(created_at) = ${row.created_at}
    from tickless.${raw(table)} where id = ${row.id} for update) is true`;
  return expect(isAsRead, "the revision");
}
