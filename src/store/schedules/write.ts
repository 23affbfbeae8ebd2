// The call of schema/functions/write_schedules.sql, which creates, edits, stops, resumes and deletes schedules.
import { type Span, storedCalendar, type WorkingDays } from "../../calendar/stepping.js";
import { DEFAULT_PLAIN_SETTINGS, FORMER_MAX_RETRIES } from "../../core/defaults.js";
import { iso } from "../../core/time.js";
import { expectWorkingDays, selectWorkingDays, shareWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import type { Origin } from "../events.js";
import type { Written } from "../executions/settle.js";
import { FUNCTIONS } from "../function-set.js";
import { at, type Sql, sql } from "../sql.js";
import { type PlainSettings, type ScheduleRow, type ScheduleSettings, selectSchedules } from "./read.js";

/** What becomes of a one-off whose time has passed. */
export type IfPast = "run" | "skip";

export interface ScheduleCreation {
  settings: Omit<ScheduleSettings, keyof PlainSettings> & Partial<PlainSettings>;
  state: "active" | "paused";
  /** Whether it is created with a pause of its own, which a bulk resume does not undo. */
  has_own_pause?: boolean;
  /** Its first occurrence. */
  next: number | null;
  if_past?: IfPast;
  app?: string;
  is_alert?: boolean;
}

export interface ScheduleChange {
  id: number;
  action: "edit" | "pause" | "resume" | "cancel" | "delete";
  /** When the change was asked for, if that was before now. A run that was not yet due then is given up unrecorded. */
  as_of?: number;
  /** If given, the whole write fails as stale unless the schedule is still as it was read. */
  revision?: number;
  /** Lets an edit go ahead under another revision, as long as these fields of the API are as they were read. */
  relies_on?: string[];
  /** Under another revision, only these fields of the content are written, and only if the whole then fits. */
  merge_content?: { fields: string[]; max_bytes: number };
  /** If set, the write also fails as stale when the one-off's run has begun. */
  expects_unbegun?: boolean;
  settings?: Partial<ScheduleSettings>;
  /** Whether to replace the schedule's next execution with one at `next`. A stop always gives up the next execution. */
  replan?: boolean;
  /** Whether the edit gives the schedule other occurrences. */
  retimed?: boolean;
  next?: number | null;
  if_past?: IfPast;
  /** A member that is left out stays as an earlier pause set it. */
  pause?: { until?: number | null; reason?: string | null };
  /** Whether a pause is one that a bulk resume undoes. */
  in_bulk?: boolean;
  /** If set, an edit also fails as stale when an occurrence after this one has fallen due. */
  expects_none_after?: number;
  /**
   * Past occurrences to record as missed. For an edit, they are runs that the new timing has moved into the past. For a
   * resume, they fell due while the schedule's app did not declare it.
   */
  missed?: Span[];
  /**
   * Occurrences after the next execution's may have fallen due without getting a row, and must be recorded as missed.
   * `owed` lists the first few of them, `owed_count` is how many there are, and `owed_until` is the last.
   */
  owed?: number[];
  owed_count?: number;
  owed_until?: number | null;
}

export interface ScheduleWrite {
  creations?: ScheduleCreation[];
  changes?: ScheduleChange[];
  /** Who asked for the write. Without an origin, no event is recorded. */
  origin?: Origin;
  /** The request's trace, which is stored with each one-off that this write gives a time. */
  traceparent?: string;
  /** Statements to run in the same transaction, before and after the write. */
  before?: Sql[];
  after?: Sql[];
  /** Whether to read back the schedules that were created or changed. */
  readBack?: boolean | "without content";
}

export interface WrittenSchedules extends Written {
  /** The new ids, in the order of the creations. */
  created: number[];
  rows: ScheduleRow[];
}

/** Writes all the creations and changes or none of them, in one round trip. */
export async function writeSchedules(database: Database, now: number, write: ScheduleWrite): Promise<WrittenSchedules> {
  const { creations = [], changes = [], after = [], origin, traceparent, readBack } = write;
  const calendars = [...creations, ...changes].map(({ settings }) => settings?.calendar);
  const before = [...expectWorkingDays(calendars), ...(write.before ?? [])];
  const creationsJson = JSON.stringify(
    creations.map(({ settings, state, app = null, is_alert = false, has_own_pause = false, ...start }) => ({
      ...start,
      // The SQL takes its list of columns from the first creation, so every creation must have every member.
      settings: {
        ...columnsOf({ ...DEFAULT_PLAIN_SETTINGS, ...settings }),
        state,
        app,
        is_alert,
        has_own_pause,
        traceparent,
      },
    })),
  );
  const changesJson = JSON.stringify(
    changes.map((change) => ({ ...change, traceparent, settings: change.settings && columnsOf(change.settings) })),
  );
  const originJson = origin ? JSON.stringify(origin) : null;
  const isWritten = sql`s.id = any(
    current_setting('tickless.created')::bigint[] || ${changes.map(({ id }) => id)}::bigint[])`;
  const calendarIds = sql`array(select distinct calendar ->> 'calendarId'
    from tickless.schedules s where ${isWritten})`;
  const results = await database.batch([
    ...before,
    sql`select ${FUNCTIONS}.write_schedules(${at(now)}, ${creationsJson}, ${changesJson}, ${originJson}) as written`,
    ...after,
    ...(readBack ? [selectSchedules(now, isWritten, readBack === true), selectWorkingDays(calendarIds)] : []),
  ]);
  const written = results[before.length]?.[0]?.written as Omit<WrittenSchedules, "rows">;
  if (!readBack) return { ...written, rows: [] };
  const [rows, [{ days }]] = results.slice(-2) as unknown as [ScheduleRow[], [{ days: WorkingDays[] }]];
  return { ...written, rows: shareWorkingDays(rows, days) };
}

function columnsOf({ calendar, ...columns }: Partial<ScheduleSettings>): Record<string, unknown> {
  if (columns.max_retries === null) columns.max_retries = FORMER_MAX_RETRIES;
  if (!calendar) return columns;
  return {
    ...columns,
    calendar: storedCalendar(calendar),
    once_at: calendar.kind === "once" ? iso(calendar.at) : null,
  };
}
