import type { Days } from "../../calendar/stepping.js";
import type { Database } from "../database.js";
import { type Listed, listByAge, type Page } from "../pages.js";
import { at, type Sql, sql } from "../sql.js";

export interface CalendarRow {
  id: string;
  days: Days;
  /** Release 2 leaves them as they are when it changes the days, so they may name dates that are no holidays now. */
  holiday_names: Record<string, string> | null;
  revision: number;
  replanning: boolean;
  created_at: number;
  updated_at: number;
}

function selectCalendars(condition: Sql): Sql {
  return sql`select id, days, holiday_names, revision, replanned_to is not null as replanning,
    tickless.ms(created_at) as created_at, tickless.ms(updated_at) as updated_at from tickless.calendars where ${condition}`;
}

/** Waits for the writes in progress that were planned under the calendar's present days. */
function lockCalendar(id: string): Sql {
  return sql`select from tickless.calendars where id = ${id} for update`;
}

function isInUse(id: string): Sql {
  return sql`exists (select from tickless.schedules where calendar ->> 'calendarId' = ${id} and finished_at is null)`;
}

export async function findCalendar(database: Database, id: string): Promise<CalendarRow | undefined> {
  return (await database.query<CalendarRow>(selectCalendars(sql`id = ${id}`)))[0];
}

export function listCalendars(database: Database, page: Page): Promise<Listed<CalendarRow>> {
  return listByAge(database, "tickless.calendars", selectCalendars, page);
}

/**
 * Saving the same again changes nothing. Any other save starts a pass that replans the calendar's schedules.
 */
export async function saveCalendar(
  database: Database,
  now: number,
  id: string,
  days: Days,
  names: Record<string, string>,
): Promise<CalendarRow> {
  const [, , [row]] = await database.batch<[unknown[], unknown[], [CalendarRow]]>([
    lockCalendar(id),
    sql`insert into tickless.calendars as c (id, days, holiday_names, created_at, updated_at)
      values (${id}, ${JSON.stringify(days)}, ${JSON.stringify(names)}, ${at(now)}, ${at(now)})
      on conflict (id) do update set days = excluded.days, holiday_names = excluded.holiday_names,
        revision = c.revision + 1, updated_at = excluded.updated_at,
        replanned_to = case when ${isInUse(id)} then 0 end, revisit_from = null
      where c.days <> excluded.days or coalesce(c.holiday_names, '{}') <> excluded.holiday_names`,
    selectCalendars(sql`id = ${id}`),
  ]);
  return row;
}

export async function deleteUnusedCalendar(database: Database, id: string): Promise<"deleted" | "missing" | "in use"> {
  const [found, deleted] = await database.batch([
    lockCalendar(id),
    sql`delete from tickless.calendars where id = ${id} and not ${isInUse(id)} returning id`,
  ]);
  if (found?.length === 0) return "missing";
  return deleted?.length === 0 ? "in use" : "deleted";
}
