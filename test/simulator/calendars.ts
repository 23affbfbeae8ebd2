// Calendars simple enough for the checker to work out by itself. All times count from the start of the run.
export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;
/** Three minutes before midnight, so that a short run has two days. */
export const START = Date.parse("2027-02-28T23:57:00.000Z");

export const toInstant = (time: number) => new Date(START + time).toISOString();
export const fromInstant = (instant: string) => Date.parse(instant) - START;
export const dateOf = (time: number) => toInstant(time).slice(0, 10);

type Pattern =
  | { kind: "once"; at: number; isCostly?: true }
  | { kind: "every"; first: number; step: number; last: number }
  | { kind: "hourly"; minutes: number[]; seconds: number[] }
  | { kind: "rule"; first: number; days: number };

export type Calendar = Pattern & {
  /** Its one holiday. Every other day is worked. */
  dayOff?: { id: string; date: string; policy: "skip" | "previous" | "next" };
  /** Whole minutes, which recur each day. */
  hours?: { from: number; until: number };
};

const steps = (count: number, first: number, step: number) =>
  Array.from({ length: count }, (_, at) => first + at * step);
const sinceOpening = (hours: { from: number }, time: number) => (((time - hours.from) % DAY) + DAY) % DAY;

/** Whether nothing but a manual run may start then. */
export function isClosed({ dayOff, hours }: Calendar, time: number) {
  if (hours) return sinceOpening(hours, time) >= hours.until - hours.from;
  return dayOff !== undefined && dayOff.date === dateOf(time);
}

/** Far enough to hold the first occurrence after the run, which lasts under an hour. */
function timesOf(calendar: Calendar) {
  if (calendar.kind === "once") return [calendar.at];
  if (calendar.kind === "rule") return steps(6, calendar.first, calendar.days * DAY);
  if (calendar.kind === "every") {
    const { first, step, last } = calendar;
    return steps(Math.floor((last - first) / step) + 1, first, step);
  }
  const { minutes, seconds, dayOff, hours } = calendar;
  const inOneHour = minutes.flatMap((minute) => seconds.map((second) => minute * MINUTE + second * SECOND));
  return steps(dayOff || hours ? 27 : 2, 0, HOUR).flatMap((hour) => inOneHour.map((time) => hour + time));
}

function moved(calendar: Calendar, time: number) {
  const { kind, dayOff, hours } = calendar;
  if (!isClosed(calendar, time)) return [time];
  if (hours) return kind === "rule" ? [time + DAY - sinceOpening(hours, time)] : [];
  return { skip: [], previous: [time - DAY], next: [time + DAY] }[dayOff.policy];
}

export function occurrencesOf(calendar: Calendar): number[] {
  if (!calendar.dayOff && !calendar.hours) return timesOf(calendar).filter((time) => time > 0);
  const times = new Set(timesOf(calendar).flatMap((time) => moved(calendar, time)));
  return [...times].filter((time) => time > 0).sort((a, b) => a - b);
}

function patternFields(calendar: Calendar) {
  if (calendar.kind === "once" && calendar.isCostly) {
    // Its hours drop all the rule's own times, and learning that takes a long search.
    const rrule = `RRULE:FREQ=DAILY;BYHOUR=21,22\nRDATE:${toInstant(calendar.at).replace(/[-:]|\.000/g, "")}`;
    return { rrule, allowed_hours: "00:00-20:00", timezone: "Europe/Berlin" };
  }
  if (calendar.kind === "once") return { run_at: toInstant(calendar.at) };
  if (calendar.kind === "rule") {
    return { rrule: `FREQ=DAILY;INTERVAL=${calendar.days}`, start_at: toInstant(calendar.first) };
  }
  if (calendar.kind === "hourly") {
    const minutes = calendar.minutes.map((minute) => new Date(START + minute * MINUTE).getUTCMinutes());
    return { cron: `${calendar.seconds} ${minutes} * * * *` };
  }
  const { first, step, last } = calendar;
  return { every: `${step / SECOND}s`, start_at: toInstant(first), end_at: toInstant(last) };
}

export const workingDaysOf = ({ dayOff }: Calendar) => ({
  working_days: ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"],
  holidays: [dayOff.date],
});

/** Every field of a pattern, so that an edit clears those of the previous kind. */
export function timingFields(calendar: Calendar) {
  const { dayOff, hours } = calendar;
  const clock = (time: number) => toInstant(time).slice(11, 16);
  return {
    ...{ run_at: null, every: null, cron: null, rrule: null, start_at: null, end_at: null, timezone: "UTC" },
    ...patternFields(calendar),
    ...(dayOff && { calendar_id: dayOff.id, on_day_off: dayOff.policy }),
    ...(hours && { allowed_hours: `${clock(hours.from)}-${clock(hours.until)}` }),
  };
}
