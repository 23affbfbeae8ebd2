// What a timing was accepted with, and may not mean what its author thinks.
import { quote } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { eventBridgeHint } from "../cron/eventbridge.js";
import { readCron } from "../cron/syntax.js";
import { CRON_FIELDS } from "../cron/terms.js";
import { nextOccurrence } from "../occurrences.js";
import { isReadable } from "../pattern.js";
import { unlessOverBudget } from "../steps.js";
import { formatTimeOfDay, timeAt } from "../times-of-day.js";
import type { Calendar, Timing } from "../types.js";
import { formatDate, SECOND } from "../units.js";
import { zoneOf } from "../working-time/restricted.js";
import { startOfDate } from "../zones/time.js";
import { readChoice } from "./choice.js";

export function timingWarnings(timing: Timing, calendar: Calendar, now: number): Warning[] {
  if (!isReadable(calendar)) return [];
  const { pattern, startAt } = readChoice(timing);
  const warnings = [...capitalM(timing), ...holidaysRunOut(calendar, now)];
  if (pattern.kind === "cron") warnings.push(...cronWarnings(pattern.cron));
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

function cronWarnings(cron: string): Warning[] {
  const { terms } = readCron(cron, "cron");
  const fields = cron.split(" ");
  const weekdays = fields[fields.length === 5 ? 4 : 5] ?? "";
  const hint = eventBridgeHint(cron);
  const warnings: Warning[] = [];
  const warn = (code: Warning["code"], detail: string): void => void warnings.push({ code, detail });

  if (hint) warn("cron_dialect", `${quote(cron)} goes on as it was stored, with seconds first.${hint}`);
  else if (fields.length > 5 && fields[3] === "?" && /(^|[,-])[1-7]/.test(weekdays)) {
    warn(
      "cron_dialect",
      `In the weekdays ${quote(weekdays)}, 1 is Monday, as in Spring. To Quartz, 1 is Sunday: write names, such as MON-FRI.`,
    );
  }
  if (terms.dayOfMonth && terms.dayOfWeek) {
    warn(
      "cron_either_day",
      "Both day fields are restricted, so it fires on a day that matches either. For the first Monday, write MON#1.",
    );
  }
  if (/(^|,)\w+\/\d/.test(weekdays)) {
    warn(
      "cron_step",
      `The step in ${quote(weekdays)} counts days, not weeks. For every other week, use an rrule with INTERVAL=2.`,
    );
  }
  for (const { key, label, min, max } of CRON_FIELDS) {
    if (!terms[key]?.some((term) => term.kind === "range" && term.step > max - min + 1)) continue;
    warn(
      "cron_step",
      `A step starts again with its field, so the one in the ${label} field is never taken. For an even interval, use every.`,
    );
  }
  return warnings;
}

function capitalM(timing: Timing): Warning[] {
  return (["every", "run_at", "start_at", "end_at"] as const)
    .filter((field) => /^\s*(?:[a-z]+ )?\d+ ?M\s*$/.test(timing[field] ?? ""))
    .map((field) => ({
      code: "minutes_not_months",
      detail: `In ${field}, M means minutes. For months, use a date, the frequency monthly or an rrule.`,
    }));
}

function holidaysRunOut(calendar: Calendar, now: number): Warning[] {
  const last = calendar.workingDays?.holidays.at(-1);
  if (last === undefined) return [];
  const lastDay = startOfDate(last + 1, zoneOf(calendar)) - SECOND;
  if (unlessOverBudget(() => nextOccurrence(calendar, Math.max(lastDay, now))) === null) return [];
  const list = `The last holiday in the calendar ${quote(calendar.calendarId ?? "")} is ${formatDate(last)}`;
  return [{ code: "holidays_run_out", detail: `${list}, and this schedule runs past it. Add later ones in time.` }];
}
