import { quote } from "../../contract/errors.js";
import { MONTHS, WEEKDAYS } from "../units.js";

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
  { key: "month", label: "month", min: 1, max: 12, names: MONTHS.map((name) => name.toUpperCase()) },
  { key: "dayOfWeek", label: "weekday", min: 0, max: 7, names: WEEKDAYS.map((name) => name.toUpperCase()) },
  { key: "year", label: "year", min: 1970, max: 2199 },
];

/** One item of a field's list. A range whose `from` is above its `to` wraps. */
export type Term =
  | { kind: "range"; from: number; to: number; step: number }
  | { kind: "lastDay"; before: number }
  /** From 0 down, `day` counts back from the last. */
  | { kind: "nearestWeekday"; day: number }
  | { kind: "weekdayOfMonth"; weekday: number; nth: number | "last" };

type Refuse = (reason: string) => never;

export function readTerm(item: string, field: CronField, refuse: Refuse): Term {
  if (item === "") refuse("its list has an empty item. Remove the stray comma.");
  if (/^H($|[(/])/.test(item)) refuse("H is not supported. Give a number, and set jitter_secs to spread the load.");
  if (field.key === "dayOfMonth" && /^L|W$/.test(item)) return readSpecialDay(item, field, refuse);
  const ofMonth = field.key === "dayOfWeek" ? /^(\w+?)(?:#?L|#(.*))$/.exec(item) : null;
  if (ofMonth) {
    const [, weekday = "", nth] = ofMonth;
    if (nth !== undefined && !/^0*[1-5]$/.test(nth))
      refuse("the count after # must be from 1 to 5, or L, as in MON#2.");
    return { kind: "weekdayOfMonth", weekday: readValue(weekday, field, refuse) % 7, nth: nth ? Number(nth) : "last" };
  }
  return readRange(item, field, refuse);
}

function readSpecialDay(item: string, field: CronField, refuse: Refuse): Term {
  const [, day, offset = "0", nearest] =
    /^(?:(\d+)|L(?:-(\d+))?)(W)?$/.exec(item) ??
    refuse(`${quote(item)} is not understood. Use L (the last day), L-3, or a nearest weekday: 15W, LW.`);
  if (day !== undefined) return { kind: "nearestWeekday", day: readValue(day, field, refuse) };
  const before = Number(offset);
  if (before > 30) refuse(`${quote(item)} lies before every month's first day. Use L-1 to L-30.`);
  return nearest ? { kind: "nearestWeekday", day: 0 - before } : { kind: "lastDay", before };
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
