/** The timing fields of a schedule, as the caller gave them. */
export interface Timing {
  cron?: string;
  run_at?: string;
  frequency?: string;
  custom_cron?: string;
  every?: string;
  rrule?: string;
  timezone?: string;
  start_at?: string;
  end_at?: string;
  calendar_id?: string;
  on_day_off?: string;
  allowed_hours?: string;
}

export interface ResolveOptions {
  now: number;
  defaultTimezone?: string;
  /** Accepts a timing whose occurrences are all past, as a declared schedule needs. */
  allowPast?: boolean;
  /** What a `calendar_id` may name. A caller with no database leaves it out, and every day then counts as working. */
  workingDays?: WorkingDays[];
  /** Chooses the reading that `Restrictions` describes. Without it, a new or changed timing follows working days. */
  followsWorkingDays?: boolean;
}

/**
 * A timing with nothing left to interpret. It is stored as JSON and read by every later release,
 * so a member may be added but never changed. Instants are epoch milliseconds, on whole seconds.
 */
export type Calendar = OnceCalendar | EveryCalendar | CronCalendar | RruleCalendar;

/** What /calendars stores. Dates count days since 1970-01-01, and are sorted. Weekdays count from 0 = Sunday. */
export interface WorkingDays {
  id: string;
  revision: number;
  weekdays: number[];
  holidays: number[];
  extra: number[];
}

export type OnDayOff = "skip" | "previous" | "next";

/** Milliseconds from midnight. `to` is exclusive, and below `from` if the hours cross midnight. */
export interface Hours {
  from: number;
  to: number;
}

/**
 * A skip or a move of one occurrence, or both. It names the pattern's time, not the instant at which that fires, so it
 * follows the occurrence when a holiday shifts it.
 */
export interface Exception {
  /**
   * Instants of the pattern, its local dates for all their times, or "once" for a one-off. There are several where days
   * off have rolled several times onto one occurrence.
   */
  of: string[];
  /** Where the occurrence is moved to. */
  to?: number;
  /** The move changed only the time of day, so the run still goes to whichever date the occurrence goes to. */
  keepsDay?: true;
  skipped?: true;
  /** What stands for it in the column `skips`, which is all that release 2 reads. */
  listedAs?: string;
  /** It comes from the text of the rrule, and not from a call. */
  fromRule?: true;
}

/** What drops or moves the times that a pattern gives. */
export interface Restrictions {
  hours?: Hours;
  calendarId?: string;
  onDayOff?: OnDayOff;
  /**
   * W and BYSETPOS count working days, and hours that cross midnight belong to the day on which they begin. It is set only
   * where that makes a difference. What release 2 stored lacks it, and must go on firing as it did.
   */
  followsWorkingDays?: true;
  /** Never stored: whoever reads a schedule attaches the present definition of `calendarId`. */
  workingDays?: WorkingDays;
  /**
   * Times of the pattern that have had their run, and that an edit of the working days has since moved ahead. Each also
   * stands for the earlier times on its date.
   */
  spent?: number[];
  /** Its skips and moves. exceptions/stored.ts says how to read them. */
  exceptions?: Exception[];
}

export interface OnceCalendar extends Restrictions {
  kind: "once";
  timezone: string | null;
  at: number;
  /** The time that was asked for, if a restriction has moved it to `at`. */
  askedAt?: number;
  /** For a delay in working days: how many, and the instant from which they count. */
  counted?: { days: number; from: number };
}

/** Left by an edit of a rule that fires at most daily. `run` was the run for `date`, and no other follows on that date. */
export interface ServedDate {
  run: number;
  date: number;
}

/** Both ends are inclusive. */
export interface Bounds {
  startAt: number | null;
  endAt: number | null;
  served?: ServedDate;
}

export interface EveryCalendar extends Bounds, Restrictions {
  kind: "every";
  timezone: string | null;
  firstAt: number;
  intervalMs: number;
}

/** Left by a change of zone: `occurrence` fired at the wall time `wall`, and only later wall times fire. */
export interface Floor {
  occurrence: number;
  wall: number;
}

export interface CronCalendar extends Bounds, Restrictions {
  kind: "cron";
  timezone: string;
  /** Five to seven fields in upper case, with no macro and no zone prefix. */
  cron: string;
  /** A month that lacks the expression's day fires on its last day. */
  clampDay?: true;
  /** The `run_at` of a recurring frequency. Nothing fires before it. */
  firstAt?: number;
  floor?: Floor;
}

/** Each list is sorted, and a day has every combination of the three. */
export interface TimesOfDay {
  hours: number[];
  minutes: number[];
  seconds: number[];
}

/** An RRULE, with what it leaves to DTSTART filled in. A negative number counts from the end. */
export interface Rrule extends TimesOfDay {
  freq: "DAILY" | "WEEKLY" | "MONTHLY" | "YEARLY";
  interval: number;
  /** DTSTART, as a wall time. */
  start: number;
  weekStart: number;
  months?: number[];
  weekNumbers?: number[];
  yearDays?: number[];
  monthDays?: number[];
  /** An `nth` of 0 means every such weekday. */
  weekdays?: { weekday: number; nth: number }[];
  positions?: number[];
}

export interface RruleCalendar extends Bounds, Restrictions {
  kind: "rrule";
  timezone: string;
  rule: Rrule;
  /** UNTIL, or the last of COUNT. Unlike `endAt`, it holds back neither an RDATE nor a run that is moved. */
  until?: number;
  /** RDATE, sorted. */
  added?: number[];
  /** EXDATE: instants, and whole dates as in `WorkingDays`. */
  excluded?: number[];
  excludedDates?: number[];
  floor?: Floor;
}
