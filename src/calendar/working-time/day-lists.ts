// Working days as the API takes and shows them: weekday names and dates.
import type { PutCalendar, WorkingDayCalendar } from "../../contract/calendars.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { readMoment } from "../input/moment.js";
import { dateOf, formatDate, WEEKDAYS } from "../units.js";
import { type Days, isWorkingDay, MONDAY_TO_FRIDAY } from "./working-days.js";

export const MAX_DATES = 3000;
/** Bounds every search for the nearest working day. */
const MAX_DAYS_OFF_IN_A_ROW = 366;

type Lists = Pick<WorkingDayCalendar, "working_days" | "holidays" | "extra_working_days">;

/** The dates of a feed join those of the lists. */
export function readDays(input: PutCalendar, feed: Omit<Days, "weekdays"> = { holidays: [], extra: [] }): Days {
  const readDates = (field: "holidays" | "extra_working_days"): number[] =>
    (input[field] ?? []).map((text, index) => readDate(text, `${field}[${index}]`));
  const [holidays, extra] = [readDates("holidays"), readDates("extra_working_days")];
  const both = extra.find((date) => holidays.includes(date));
  if (both !== undefined)
    refuse(`${formatDate(both)} is among the holidays too. Keep it in one list.`, "extra_working_days");

  const allExtra = sorted([...extra, ...feed.extra.filter((date) => !holidays.includes(date))]);
  const days = {
    weekdays: sorted(input.working_days?.flatMap(readWeekdays) ?? MONDAY_TO_FRIDAY.weekdays),
    holidays: sorted([...holidays, ...feed.holidays]).filter((date) => !allExtra.includes(date)),
    extra: allExtra,
  };
  if (days.weekdays.length === 0) refuse("is empty. Name at least one weekday, such as MON.", "working_days");
  const field = input.ics ? "ics" : "holidays";
  if (days.holidays.length + days.extra.length > MAX_DATES)
    refuse(`makes over ${MAX_DATES} dates. Leave out past years.`, field);
  checkClosures(days, field);
  return days;
}

export function showDays({ weekdays, holidays, extra }: Days): Lists {
  const fromMonday = [...weekdays].sort((a, b) => (a || 7) - (b || 7));
  return {
    working_days: fromMonday.map((weekday) => (WEEKDAYS[weekday] as string).slice(0, 3).toUpperCase()),
    holidays: holidays.map(formatDate),
    extra_working_days: extra.map(formatDate),
  };
}

/** For a calendar as the API shows it, and a date such as 2031-03-01. */
export function isDayOff({ working_days, holidays, extra_working_days }: Lists, date: string): boolean {
  const weekday = new Date(date).toUTCString().slice(0, 3).toUpperCase();
  return !extra_working_days.includes(date) && (holidays.includes(date) || !working_days.includes(weekday));
}

/** A name, or a range of them such as SUN-THU. */
function readWeekdays(text: string, index: number): number[] {
  const [first = -1, last = first, ...more] = text.split("-").map((part) => {
    const start = part.trim().toLowerCase();
    return start.length < 2 ? -1 : WEEKDAYS.findIndex((name) => name.toLowerCase().startsWith(start));
  });
  if (first < 0 || last < 0 || more.length > 0) {
    refuse(`${quote(text)} is not a weekday. Use MON, TUE, WED, THU, FRI, SAT or SUN.`, `working_days[${index}]`);
  }
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

function readDate(text: string, field: string): number {
  // Spreadsheets and JSON libraries write a date as its midnight.
  const bare = text.trim().replace(/[T ]0?0:00(:00(\.0+)?)?Z?$/i, "");
  const { form, value } = readMoment(bare.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3") || "now", field);
  if (form === "date") return dateOf(value);
  throw new TicklessError("invalid_time", `${quote(text)} is not a date. Write it like 2031-12-25.`, field);
}

function checkClosures(days: Days, field: string): void {
  let end = 0;
  for (const first of days.holidays) {
    for (end = Math.max(end, first); !isWorkingDay(days, end); end++) {
      if (end - first < MAX_DAYS_OFF_IN_A_ROW) continue;
      refuse(`leaves no working day for over a year from ${formatDate(first)}. Pause the schedules instead.`, field);
    }
  }
}

function sorted(numbers: number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

function refuse(reason: string, field: string): never {
  throw new TicklessError("invalid_input", reason, field);
}
