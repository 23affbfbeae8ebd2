// Working days as the API takes and shows them: weekday names and dates.
import type { PutCalendar, WorkingDayCalendar } from "../../contract/calendars.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { readMoment } from "../input/moment.js";
import { dateOf, formatDate, WEEKDAYS } from "../units.js";
import { type Days, isWorkingDay, MONDAY_TO_FRIDAY } from "./working-days.js";

export const MAX_DATES = 3000;
/** Bounds every search for the nearest working day. */
const MAX_DAYS_OFF_IN_A_ROW = 366;

/** A longer name is cut. */
const MAX_NAME_CHARACTERS = 100;
/** Keeps a page of calendars within a Worker's memory. */
const MAX_NAMES_LENGTH = 100_000;
/** Spreadsheets and JSON libraries write a date as its midnight. */
const NAMED_DATE =
  /^((?:[a-z]{3,9},? )?\d{4}[-/.]\d\d?[-/.]\d\d?|\d{8})(?:[T ]0?0:00(?::00(?:\.0+)?)?Z?)?(?:[\s,;:=–—]+(?:- )?(.*))?$/is;
/** A time or a second date, which must not be lost by being taken for a name. */
const NO_NAME = /^((to|until|through|and)\s+\d|\d+([-/.:]\d|\s?[ap]m\b))|\d{4}[-/.]\d\d?[-/.]\d/i;

type DateList = "holidays" | "extra_working_days";
type NamedDate = [date: number, name: string];
type Lists = Pick<WorkingDayCalendar, "working_days" | "holidays" | "extra_working_days">;

/** From a date such as 2031-12-25 to its name. */
export type HolidayNames = Record<string, string>;

export interface FeedDays extends Omit<Days, "weekdays"> {
  names: Map<number, string>;
}

const NO_FEED: FeedDays = { holidays: [], extra: [], names: new Map() };

/** The dates of a feed join those of the lists. */
export function readDays(input: PutCalendar, feed: FeedDays = NO_FEED): Days {
  const selection = (["include", "exclude"] as const).find((field) => input[field]?.length);
  if (selection && !input.ics)
    refuse("chooses among a feed's events. Give the feed in ics, or leave this out.", selection);
  const datesOf = (field: DateList): number[] => readList(input, field).map(([date]) => date);
  const [holidays, extra] = [datesOf("holidays"), datesOf("extra_working_days")];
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

/** A name in `holidays` wins over one in `holiday_names`, and both over the feed's. */
export function readHolidayNames(input: PutCalendar, { holidays }: Days, feed: FeedDays = NO_FEED): HolidayNames {
  const given = Object.entries(input.holiday_names ?? {}).map(
    ([date, name]): NamedDate => [readNamedDate(date, "holiday_names")[0], name],
  );
  if (given.length > 0 && !input.holidays && !input.ics) {
    refuse("only names dates, and makes none a holiday. List them in holidays too.", "holiday_names");
  }
  const names = new Map([...feed.names, ...given, ...readList(input, "holidays")].filter(([, name]) => name.trim()));
  const named = holidays.flatMap((date): [string, string][] => {
    const name = names.get(date)?.slice(0, 1000).replace(/\s+/g, " ").trim();
    return name ? [[formatDate(date), Array.from(name).slice(0, MAX_NAME_CHARACTERS).join("").trim()]] : [];
  });
  if (named.reduce((sum, [, name]) => sum + name.length, 0) > MAX_NAMES_LENGTH) {
    refuse(
      `has names of over ${MAX_NAMES_LENGTH} characters in all. Leave out past years.`,
      input.ics ? "ics" : "holidays",
    );
  }
  return Object.fromEntries(named);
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

function readList(input: PutCalendar, field: DateList): NamedDate[] {
  return (input[field] ?? []).map((text, index) => readNamedDate(text, `${field}[${index}]`));
}

/** A date, with its name or with "". */
function readNamedDate(text: string, field: string): NamedDate {
  const [, date = "", name = ""] = NAMED_DATE.exec(text.trim()) ?? [];
  if (date === "" || (name !== "" && (!/\p{L}/u.test(name) || NO_NAME.test(name)))) {
    const reason = "is not one date. Write it like 2031-12-25 or 2031-12-25 Christmas, and list each day of a range.";
    throw new TicklessError("invalid_time", `${quote(text)} ${reason}`, field);
  }
  return [dateOf(readMoment(date.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3"), field).value), name];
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
