/** A model seldom knows today's date, so the tool also reads the days that people name, such as "tomorrow" or "Friday". */

import { formatDate, localDate, readMoment, WEEKDAYS, weekdayOf } from "../calendar/index.js";
import { quote, TicklessError } from "../contract/errors.js";
import type { Context } from "./context.js";

const DAY_AND_TIME = /^([a-z. ]{3,20}?),? (?:at )?(\d\d?(?::\d\d){0,2} ?(?:[ap]\.?m\.?)?)$/i;

/** Like `plainTime`, for a field that also takes a whole day. */
export function dayOrTime(text: string, context: Context, from: number = context.now()): string {
  return dateOfWords(text, context, from) ?? plainTime(text, context, from);
}

/** Writes a time as REST reads it, so that "tomorrow at 9am" gets its date. */
export function plainTime(text: string, context: Context, from: number = context.now()): string {
  const [, day, time] = DAY_AND_TIME.exec(text.trim().replace(/\s+/g, " ")) ?? [];
  const date = day && dateOfWords(day, context, from);
  return date ? `${date} ${time}` : withoutAdornment(text, context.zone);
}

/** A weekday is the first on or after the date of `from`. */
function dateOfWords(text: string, { zone, now }: Context, from: number): string | undefined {
  const words = text.trim().toLowerCase();
  const daysAhead = ["today", "tomorrow"].indexOf(words);
  if (daysAhead >= 0) return formatDate(localDate(now(), zone) + daysAhead);
  const [, qualifier, name] = /^(?:(this|next|on) +)?([a-z]{3,})\.?$/.exec(words) ?? [];
  const weekday = name ? WEEKDAYS.findIndex((each) => each.toLowerCase().startsWith(name)) : -1;
  if (weekday < 0) return undefined;
  const first = localDate(Math.max(from, now()), zone) + Number(qualifier === "next");
  return formatDate(first + ((weekday - weekdayOf(first) + 7) % 7));
}

/** A model may send a time back as the answers show it, with its weekday and zone. */
function withoutAdornment(runAt: string, zone: string): string {
  const text = runAt.replace(` (${zone})`, "").trim();
  const [, weekday, time] = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (\d{4}-.*)$/i.exec(text) ?? [];
  if (!weekday || !time) return text;
  const { form, value } = readMoment(time, "run_at");
  if (form === "instant") return text;
  const actual = new Date(value).toUTCString().slice(0, 3);
  if (actual.toLowerCase() === weekday.toLowerCase()) return time;
  throw new TicklessError("invalid_time", `${quote(time)} is a ${actual}, not a ${weekday}. Check the date.`, "run_at");
}
