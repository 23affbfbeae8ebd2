/** What the readers and writers of schedules need of working-day calendars. */

import type { Calendar, WorkingDays } from "../../calendar/types.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { type Sql, sql } from "../sql.js";

/** The calendars that these inputs name and that exist. It makes no query if they name none. */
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

/** Working days can be large, so they are read apart from the schedules that name them, once each. */
export async function withWorkingDays<Row extends HasCalendar>(database: Database, rows: Row[]): Promise<Row[]> {
  const ids = [...new Set(rows.flatMap(({ calendar }) => calendar?.calendarId ?? []))].map(String);
  if (ids.length === 0) return rows;
  return shareWorkingDays(rows, await readWorkingDays(database, sql`${ids}::text[]`));
}

export function selectWorkingDays(ids: Sql): Sql {
  return sql`select to_json(array(select ${FUNCTIONS}.working_days(id) from unnest(${ids}) id where id is not null)) as days`;
}

export function shareWorkingDays<Row extends HasCalendar>(rows: Row[], known: WorkingDays[]): Row[] {
  for (const { calendar } of known.length > 0 ? rows : []) {
    if (calendar?.calendarId) calendar.workingDays = known.find(({ id }) => id === calendar.calendarId);
  }
  return rows;
}

/** Goes first in a batch that stores these calendars, and fails it as stale if their working days have been edited. */
export function expectWorkingDays(calendars: (Calendar | undefined)[]): Sql[] {
  const used = calendars.flatMap((calendar) => calendar?.workingDays ?? []);
  const revisions = JSON.stringify(Object.fromEntries(used.map(({ id, revision }) => [id, revision])));
  return used.length > 0 ? [sql`select ${FUNCTIONS}.expect_working_days(${revisions})`] : [];
}
