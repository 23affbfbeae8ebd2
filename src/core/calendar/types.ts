/** The timing fields of a schedule, as the caller gave them. */
export interface Timing {
  cron?: string;
  run_at?: string;
  frequency?: string;
  custom_cron?: string;
  every?: string;
  timezone?: string;
  start_at?: string;
  end_at?: string;
}

export interface ResolveOptions {
  now: number;
  defaultTimezone?: string;
  /** Accepts a timing whose occurrences are all past, as a declared schedule needs. */
  allowPast?: boolean;
}

/**
 * A timing with nothing left to interpret. It is stored as JSON and read by every later release,
 * so a member may be added but never changed. Instants are epoch milliseconds, on whole seconds.
 */
export type Calendar = OnceCalendar | EveryCalendar | CronCalendar;

export interface OnceCalendar {
  kind: "once";
  timezone: string | null;
  at: number;
}

/** Both ends are inclusive. */
export interface Bounds {
  startAt: number | null;
  endAt: number | null;
}

export interface EveryCalendar extends Bounds {
  kind: "every";
  timezone: string | null;
  firstAt: number;
  intervalMs: number;
}

export interface CronCalendar extends Bounds {
  kind: "cron";
  timezone: string;
  /** Five to seven fields in upper case, with no macro and no zone prefix. */
  cron: string;
  /** A month that lacks the expression's day fires on its last day. */
  clampDay?: true;
  /** The `run_at` of a recurring frequency. Nothing fires before it. */
  firstAt?: number;
  /** Left by a change of zone: `occurrence` fired at the wall time `wall`, and only later wall times fire. */
  floor?: { occurrence: number; wall: number };
}
