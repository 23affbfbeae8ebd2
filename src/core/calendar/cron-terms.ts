import { quote } from "../../contract/errors.js";

const MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER";
const WEEKDAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY";

export interface CronField {
  key: "second" | "minute" | "hour" | "dayOfMonth" | "month" | "dayOfWeek" | "year";
  label: string;
  min: number;
  max: number;
  /** The names of the values, from `min` on. */
  names?: string[];
}

/** In the order of a seven-field expression. */
export const CRON_FIELDS: readonly CronField[] = [
  { key: "second", label: "second", min: 0, max: 59 },
  { key: "minute", label: "minute", min: 0, max: 59 },
  { key: "hour", label: "hour", min: 0, max: 23 },
  { key: "dayOfMonth", label: "day of month", min: 1, max: 31 },
  { key: "month", label: "month", min: 1, max: 12, names: MONTHS.split(" ") },
  { key: "dayOfWeek", label: "weekday", min: 0, max: 7, names: WEEKDAYS.split(" ") },
  { key: "year", label: "year", min: 1970, max: 2199 },
];

/** One item of a field's list. A range whose `from` is above its `to` wraps. */
export type Term =
  | { kind: "range"; from: number; to: number; step: number }
  | { kind: "lastDay" }
  | { kind: "weekdayOfMonth"; weekday: number; nth: number | "last" };

type Refuse = (reason: string) => never;

export function readTerm(item: string, field: CronField, refuse: Refuse): Term {
  if (item === "") refuse("its list has an empty item. Remove the stray comma.");
  if (/^H($|[(/])/.test(item)) refuse("H is not supported. Give a number, and set jitter_secs to spread the load.");
  if (field.key === "dayOfMonth") {
    if (item === "L") return { kind: "lastDay" };
    if (/^(L|\d*)W$/.test(item)) {
      refuse("W and LW (the nearest working day) are not supported. Use L, or a weekday such as MON#1 or FRIL.");
    }
    if (item.includes("L")) refuse("L (the last day) takes no offset, range or step. Use L alone, or day numbers.");
  }
  const ofMonth = field.key === "dayOfWeek" ? /^(\w+?)(?:L|#(.*))$/.exec(item) : null;
  if (ofMonth) {
    const [, weekday = "", nth] = ofMonth;
    if (nth !== undefined && !/^0*[1-5]$/.test(nth)) refuse("the count after # must be from 1 to 5, as in MON#2.");
    return { kind: "weekdayOfMonth", weekday: readValue(weekday, field, refuse) % 7, nth: nth ? Number(nth) : "last" };
  }
  return readRange(item, field, refuse);
}

function readRange(item: string, field: CronField, refuse: Refuse): Term {
  const [, first, last, stepText] =
    /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(.*))?$/.exec(item) ??
    refuse(`${quote(item)} is not understood. Use a value, a range (1-5), a step (*/2) or a list of them.`);
  if (stepText !== undefined && !/^0*[1-9]\d{0,5}$/.test(stepText)) {
    refuse("the step after / must be a whole number above zero, as in */5.");
  }
  const step = Number(stepText ?? 1);
  if (first === undefined) return { kind: "range", from: field.min, to: field.max, step };
  const from = readValue(first, field, refuse);
  if (last === undefined) return { kind: "range", from, to: stepText === undefined ? from : field.max, step };
  const to = readValue(last, field, refuse);
  if (from > to && field.key === "year") refuse(`${quote(item)} runs backward. Put the earlier year first.`);
  return { kind: "range", from, to, step };
}

function readValue(text: string, { key, min, max, names = [] }: CronField, refuse: Refuse): number {
  const named = text.length >= 3 ? names.findIndex((name) => name.startsWith(text)) : -1;
  if (named >= 0) return min + named;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  const orNames = names.length > 0 ? ` or ${names[0]?.slice(0, 3)} to ${names.at(-1)?.slice(0, 3)}` : "";
  const yearHint = key === "dayOfWeek" && /^\d{4}$/.test(text) ? " A year needs seven fields, seconds first." : "";
  return refuse(`${quote(text)} is not allowed there. Use ${min} to ${max}${orNames}.${yearHint}`);
}
