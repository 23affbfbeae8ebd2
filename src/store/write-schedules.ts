import { iso } from "../core/time.js";
import type { Database } from "./database.js";
import { type ScheduleRow, type ScheduleSettings, selectSchedules } from "./schedules.js";
import type { Written } from "./settle.js";
import { at, type Sql, sql } from "./sql.js";

export interface ScheduleCreation {
  settings: ScheduleSettings;
  state: "active" | "paused";
  /** Its first occurrence. */
  next: number | null;
  app?: string;
  is_alert?: boolean;
}

export interface ScheduleChange {
  id: number;
  action: "edit" | "pause" | "resume" | "cancel" | "delete";
  /** If given, the whole write fails as stale unless the schedule is still as it was read. */
  revision?: number;
  settings?: ScheduleSettings;
  /** Takes the schedule off its next execution, and points it at `next`. */
  replan?: boolean;
  next?: number | null;
  /** The first occurrences that fell due after the next execution's without being written; their number; the last. */
  owed?: number[];
  owed_count?: number;
  owed_until?: number | null;
}

export interface ScheduleWrite {
  creations?: ScheduleCreation[];
  changes?: ScheduleChange[];
  /** Statements that share the transaction. */
  before?: Sql[];
  after?: Sql[];
  /** Whether to read back the schedules that were created or changed. */
  readBack?: boolean;
}

export interface WrittenSchedules extends Written {
  /** The new ids, in the order of the creations. */
  created: number[];
  rows: ScheduleRow[];
}

/** All or none, in one round trip. */
export async function writeSchedules(database: Database, now: number, write: ScheduleWrite): Promise<WrittenSchedules> {
  const { creations = [], changes = [], before = [], after = [] } = write;
  const creationsJson = JSON.stringify(
    creations.map(({ settings, ...rest }) => ({ is_alert: false, ...rest, ...columnsOf(settings) })),
  );
  const changesJson = JSON.stringify(
    changes.map((change) => ({ ...change, settings: change.settings && columnsOf(change.settings) })),
  );
  const writtenIds = sql`current_setting('tickless.created')::bigint[] || ${changes.map(({ id }) => id)}::bigint[]`;
  const results = await database.batch([
    ...before,
    sql`select tickless_v2.write_schedules(${at(now)}, ${creationsJson}, ${changesJson}) as written`,
    ...after,
    ...(write.readBack ? [selectSchedules(now, sql`s.id = any(${writtenIds})`)] : []),
  ]);
  const written = results[before.length]?.[0]?.written as Omit<WrittenSchedules, "rows">;
  return { ...written, rows: write.readBack ? (results.at(-1) as unknown as ScheduleRow[]) : [] };
}

function columnsOf(settings: ScheduleSettings): ScheduleSettings & { once_at: string | null } {
  return { ...settings, once_at: settings.calendar.kind === "once" ? iso(settings.calendar.at) : null };
}
