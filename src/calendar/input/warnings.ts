// What a timing was accepted with, and may not mean what its author thinks.
import { quote } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { readCron } from "../cron/syntax.js";
import { nextOccurrence } from "../occurrences.js";
import { isReadable } from "../pattern.js";
import { unlessOverBudget } from "../steps.js";
import { formatTimeOfDay, timeAt } from "../times-of-day.js";
import type { Calendar, Timing } from "../types.js";
import { formatDate, SECOND } from "../units.js";
import { zoneOf } from "../working-time/restricted.js";
import { startOfDate } from "../zones/time.js";
import { ambiguityWarnings } from "./ambiguous.js";
import { readChoice } from "./choice.js";
import { hoursMissedLater } from "./clashes.js";

export function timingWarnings(timing: Timing, calendar: Calendar, now: number): Warning[] {
  if (!isReadable(calendar)) return [];
  const { pattern, startAt } = readChoice(timing);
  const warnings = ambiguityWarnings(timing);
  if (pattern.kind === "cron" && warnings.length === 0) warnings.push(...eitherDay(pattern.cron));
  warnings.push(...holidaysRunOut(calendar, now), ...hoursMissedLater(calendar, now));
  if (pattern.kind === "rrule" && calendar.kind === "rrule") {
    const { parts, start = startAt } = pattern.recurrence;
    if (!parts.hours && (!start || start.form === "date")) {
      const time = formatTimeOfDay(timeAt(calendar.rule, 0));
      const detail = `The rule names no time of day, so it fires at ${time}. Give one in start_at, DTSTART or BYHOUR.`;
      warnings.push({ code: "rrule_without_time", detail });
    }
  }
  return warnings;
}

function eitherDay(cron: string): Warning[] {
  const { terms } = readCron(cron, "cron");
  if (!terms.dayOfMonth || !terms.dayOfWeek) return [];
  const detail =
    "Both day fields are restricted, so it fires on a day that matches either. For the first Monday, write MON#1.";
  return [{ code: "cron_either_day", detail }];
}

function holidaysRunOut(calendar: Calendar, now: number): Warning[] {
  const last = calendar.workingDays?.holidays.at(-1);
  if (last === undefined) return [];
  const lastDay = startOfDate(last + 1, zoneOf(calendar)) - SECOND;
  if (unlessOverBudget(() => nextOccurrence(calendar, Math.max(lastDay, now))) === null) return [];
  const list = `The last holiday in the calendar ${quote(calendar.calendarId ?? "")} is ${formatDate(last)}`;
  return [{ code: "holidays_run_out", detail: `${list}, and this schedule runs past it. Add later ones in time.` }];
}
