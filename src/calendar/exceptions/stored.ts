// Skips and moves are stored together, in `calendar.exceptions`. Release 2 knows only the column `skips`, a list of the
// dates and instants at which nothing may be sent. So each write of the exceptions fills that column too, and an entry
// that no exception accounts for is a skip that release 2 stored.
import type { Calendar, Exception } from "../types.js";
import { dateOf, formatDate } from "../units.js";
import {
  dateNameOf,
  datesRolledOnto,
  exceptionsInForce,
  isDateName,
  namesOfDate,
  namesOfOccurrence,
  ONCE,
  SNOOZE,
  splitsDates,
} from "./sources.js";

/** What a schedule's row says about its runs. */
export interface Exceptions {
  calendar: Calendar;
  /** The column of that name. Read it through this file. */
  skips: string[] | null;
  /** The time of the run that stands in for every occurrence up to it. */
  snoozed_until: number | null;
}

/** Every exception that holds, whichever release stored it. */
export function exceptionsOf(row: Exceptions): Exception[] {
  const { calendar, skips } = row;
  const earlier = (skips ?? []).filter((name) => !calendar.exceptions?.some(({ listedAs }) => listedAs === name));
  return [
    ...exceptionsInForce(calendar),
    ...earlier.map((name): Exception => ({ of: sourcesOfListed(row, name), skipped: true, listedAs: name })),
  ];
}

/** The exceptions that callers have made. The others come back whenever the rule is read. */
export function ownExceptionsOf(row: Exceptions): Exception[] {
  return exceptionsOf(row).filter(({ fromRule }) => !fromRule);
}

/** The same calendar if nothing changes, because edits tell by that whether a timing is new. */
export function withOwnExceptions<Kind extends Calendar>(calendar: Kind, own: Exception[]): Kind {
  const { exceptions: stored = [], ...rest } = calendar;
  const exceptions = [...stored.filter(({ fromRule }) => fromRule), ...own];
  if (own.length === 0 && exceptions.length === stored.length) return calendar;
  return (exceptions.length > 0 ? { ...rest, exceptions } : rest) as Kind;
}

/** Release 2 named the time at which an occurrence fired, which a holiday may have changed before or since. */
function sourcesOfListed({ calendar, snoozed_until }: Exceptions, name: string): string[] {
  const time = Date.parse(name);
  if (!isDateName(name) && time === snoozed_until) return [SNOOZE];
  if (calendar.kind === "once") {
    const isOwn = time === calendar.at || time === calendar.askedAt || name === dateNameOf(calendar, calendar.at);
    return isOwn ? [ONCE] : [];
  }
  if (!isDateName(name)) return namesOfOccurrence(calendar, time);
  if (splitsDates(calendar)) return [name];
  return [...new Set([...datesRolledOnto(calendar, dateOf(time)).map(formatDate), ...namesOfDate(calendar, name)])];
}
