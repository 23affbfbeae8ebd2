/** A schedule names its calendar of working days by id. These functions read that calendar, and guard writes. */

import type { Calendar, WorkingDays } from "../../calendar/stepping.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { type Sql, sql } from "../sql.js";

/** Reads the calendars that these inputs name, leaving out unknown ones. It makes no query if they name none. */
export async function findWorkingDays(
  database: Database,
  inputs: { calendar_id?: string | null }[],
): Promise<WorkingDays[]> {
  const ids = [...new Set(inputs.flatMap(({ calendar_id }) => calendar_id?.trim() || []))];
  if (ids.length === 0) return [];
  return readWorkingDays(database, sql`array(select id from tickless.calendars where id = any(${ids}))`);
}

async function readWorkingDays(database: Database, ids: Sql): Promise<WorkingDays[]> {
  return (await database.one<{ days: WorkingDays[] }>(selectWorkingDays(ids))).days;
}

interface HasCalendar {
  calendar?: Calendar | null;
}

/** Adds its working days to each row's calendar. They can be large, so each set is read once, not once for each row. */
export async function withWorkingDays<Row extends HasCalendar>(database: Database, rows: Row[]): Promise<Row[]> {
  const ids = [...new Set(rows.flatMap(({ calendar }) => calendar?.calendarId ?? []))].map(String);
  if (ids.length === 0) return rows;
  return shareWorkingDays(rows, await readWorkingDays(database, sql`${ids}::text[]`));
}

export function selectWorkingDays(ids: Sql): Sql {
  return sql`select to_json(array(select ${FUNCTIONS}.working_days(id)
    from unnest(${ids}) id where id is not null)) as days`;
}

/** Like `withWorkingDays`, for working days that have already been read. It changes the rows that it is given. */
export function shareWorkingDays<Row extends HasCalendar>(rows: Row[], known: WorkingDays[]): Row[] {
  for (const { calendar } of known.length > 0 ? rows : []) {
    if (calendar?.calendarId) calendar.workingDays = known.find(({ id }) => id === calendar.calendarId);
  }
  return rows;
}

/**
 * Fails a batch that stores these calendars as stale if their working days have been edited since they were read. It
 * must come first in the batch, because calendars come first in the lock order.
 */
export function expectWorkingDays(calendars: (Calendar | undefined)[]): Sql[] {
  const used = calendars.flatMap((calendar) => calendar?.workingDays ?? []);
  const revisions = JSON.stringify(Object.fromEntries(used.map(({ id, revision }) => [id, revision])));
  return used.length > 0 ? [sql`select ${FUNCTIONS}.expect_working_days(${revisions})`] : [];
}
