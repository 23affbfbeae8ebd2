/** After a calendar is edited, a pass goes through the schedules that use it, a page at a time, and replans them. */

import type { Calendar, WorkingDays } from "../../calendar/stepping.js";
import { type Database, queryWithoutJit } from "../database.js";
import type { Written } from "../executions/settle.js";
import { FUNCTIONS } from "../function-set.js";
import { at, sql } from "../sql.js";

export interface ScheduleToReplan {
  id: number;
  revision: number;
  state: "active" | "paused";
  calendar: Calendar;
  skips: string[] | null;
  updated_at: number;
  execution_id: string | null;
  /** The occurrence of its next execution. */
  planned: number | null;
  /** The same, or if it is paused, the occurrence that was next until then. */
  reached: number | null;
  is_claimed: boolean;
  /** The latest occurrence on record, apart from that of its next execution. */
  last_recorded: number | null;
  /** The latest of those occurrences that was attempted or is still open. */
  last_sent: number | null;
}

export interface ReplanPage {
  working_days: WorkingDays;
  edited_at: number;
  from: number;
  schedules: ScheduleToReplan[];
}

export interface SchedulePlan extends Pick<ScheduleToReplan, "id" | "revision" | "execution_id"> {
  calendar: Calendar | null;
  /** Whether `next` replaces its next execution. */
  moves: boolean;
  next: number | null;
  missed: number[];
}

/** Reads the next page of the oldest unfinished pass. `only` and `except` choose among the calendars by id. */
export async function findReplanPage(
  database: Database,
  size: number,
  { only, except }: { only?: string; except: string[] },
): Promise<ReplanPage | undefined> {
  const earlier = sql`from tickless.executions
    where schedule_id = s.id and trigger <> 'manual' and id is distinct from s.next_execution_id`;
  const [page] = await queryWithoutJit<ReplanPage>(
    database,
    sql`
    select ${FUNCTIONS}.working_days(c.id) as working_days, tickless.ms(c.updated_at) as edited_at,
      c.replanned_to::float8 as from, (
      select coalesce(json_agg(listed order by listed.id), '[]') from (
        select s.id, s.revision, s.state, s.calendar, s.skips, tickless.ms(s.updated_at) as updated_at,
          e.id as execution_id, tickless.ms(e.scheduled_for) as planned, e.claim_token is not null as is_claimed,
          tickless.ms(case s.state when 'paused' then s.planned_at_pause else e.scheduled_for end) as reached,
          (select tickless.ms(scheduled_for) ${earlier} order by scheduled_for desc limit 1) as last_recorded,
          (select tickless.ms(scheduled_for) from (
            select scheduled_for, attempt, finished_at ${earlier} order by scheduled_for desc limit 10) recent
          where attempt > 0 or finished_at is null order by scheduled_for desc limit 1) as last_sent
        from tickless.schedules s
        left join lateral (select * from tickless.executions where id = s.next_execution_id limit 1) e on true
        where s.calendar ->> 'calendarId' = c.id collate "default" and s.finished_at is null and s.id > c.replanned_to
        order by s.id limit ${size}) listed) as schedules
    from (select * from tickless.calendars
      where replanned_to is not null and id = coalesce(${only ?? null}, id) and id <> all(${except}::text[])
      order by updated_at limit 1) c`,
  );
  return page;
}

/**
 * `to` is the id of the page's last schedule, or null if no page follows. `busy` is the id of the first schedule that
 * could not be replanned now, from which a later pass must start.
 */
export async function writeReplans(
  database: Database,
  now: number,
  { working_days, from }: ReplanPage,
  { to, busy, plans }: { to: number | null; busy: number | null; plans: SchedulePlan[] },
): Promise<Written & { is_done: boolean }> {
  const { written } = await database.one<{ written: Written & { is_done: boolean } }>(sql`
    select ${FUNCTIONS}.replan_schedules(${at(now)}, ${working_days.id}, ${working_days.revision},
      ${from}, ${to}, ${busy}, ${JSON.stringify(plans)}) as written`);
  return written;
}
