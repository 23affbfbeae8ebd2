// Calendars simple enough for the checker to work out by itself. All times count from the start of the run.
export const START = Date.parse("2027-03-01T00:00:00.000Z");
export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;

export const toInstant = (time: number) => new Date(START + time).toISOString();
export const fromInstant = (instant: string) => Date.parse(instant) - START;

export type Calendar =
  | { kind: "once"; at: number }
  | { kind: "every"; first: number; step: number; last: number }
  | { kind: "hourly"; minutes: number[]; seconds: number[] };

/** Those of the first two hours. No run lasts one. */
export function occurrencesOf(calendar: Calendar): number[] {
  if (calendar.kind === "once") return [calendar.at];
  if (calendar.kind === "every") {
    const { first, step, last } = calendar;
    return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step);
  }
  const { minutes, seconds } = calendar;
  const inOneHour = minutes.flatMap((minute) => seconds.map((second) => minute * MINUTE + second * SECOND));
  return [...inOneHour, ...inOneHour.map((time) => time + HOUR)];
}

/** Every timing field, so that an edit clears those of the previous kind. */
export function timingFields(calendar: Calendar) {
  const none = { run_at: null, every: null, cron: null, start_at: null, end_at: null, timezone: "UTC" };
  if (calendar.kind === "once") return { ...none, run_at: toInstant(calendar.at) };
  if (calendar.kind === "hourly") return { ...none, cron: `${calendar.seconds} ${calendar.minutes} * * * *` };
  const { first, step, last } = calendar;
  return { ...none, every: `${step / SECOND}s`, start_at: toInstant(first), end_at: toInstant(last) };
}
