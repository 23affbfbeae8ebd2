import cronstrue from "cronstrue";
import { BoundedCache } from "./cache.js";
import { ruleOf } from "./cron/rule.js";
import { readCron } from "./cron/syntax.js";
import { CRON_FIELDS, type CronField, type Term } from "./cron/terms.js";
import { delayInWords } from "./input/delay.js";
import { countedDaysOf, isReadable } from "./pattern.js";
import { rruleInWords } from "./rrule/words.js";
import { formatTimeOfDay, timesPerDay } from "./times-of-day.js";
import type { Calendar, CronCalendar, EveryCalendar, RruleCalendar } from "./types.js";
import { nightEndOf } from "./working-time/restricted.js";
import { formatInZone, fromWall } from "./zones/time.js";

const descriptions = new BoundedCache<string, string>(1000);

/** Such as "At 09:00, Monday through Friday (Europe/Berlin)". */
export function describeCalendar(calendar: Calendar): string {
  // P10: the schedule can still be listed.
  if (!isReadable(calendar)) return "A timing that this release cannot read";
  const zone = calendar.timezone ?? "UTC";
  const parts =
    calendar.kind === "once" ? [`Once, on ${formatInZone(calendar.at, zone)}`] : recurrenceInWords(calendar, zone);
  if (calendar.kind !== "once") parts.push(...restrictionsInWords(calendar));
  else if (calendar.askedAt !== undefined) parts.push(`moved from ${formatInZone(calendar.askedAt, zone)}`);
  return `${parts.join(", ")} (${zone})`;
}

function recurrenceInWords(calendar: EveryCalendar | CronCalendar | RruleCalendar, zone: string): string[] {
  const parts = patternInWords(calendar);
  const isRrule = calendar.kind === "rrule";
  const from = Math.max(calendar.startAt ?? 0, isRrule ? fromWall(calendar.rule.start, zone) : (calendar.firstAt ?? 0));
  if (from > 0) parts.push(`from ${formatInZone(from, zone)}`);
  const until = Math.min(calendar.endAt ?? Infinity, (isRrule ? calendar.until : undefined) ?? Infinity);
  if (until < Infinity) parts.push(`until ${formatInZone(until, zone)}`);
  return parts;
}

function patternInWords(calendar: EveryCalendar | CronCalendar | RruleCalendar): string[] {
  if (calendar.kind === "every") return [`Every ${delayInWords(calendar.intervalMs).replace(/^1 (?=\w+$)/, "")}`];
  if (calendar.kind === "rrule") return rruleInWords(calendar);
  const plain = descriptions.get(calendar.cron, () => cronInWords(calendar));
  const words = countedDaysOf(calendar) ? plain.replace(/\bweekday\b/, "working day") : plain;
  return calendar.clampDay ? [words, "or on the last day of a shorter month"] : [words];
}

function restrictionsInWords(calendar: Calendar): string[] {
  const { calendarId, onDayOff, hours } = calendar;
  const days = `days off in the calendar ${calendarId}`;
  const onDays = onDayOff === "skip" ? `except on ${days}` : `moved to the ${onDayOff} working day from ${days}`;
  return [
    ...(calendarId === undefined
      ? []
      : [countedDaysOf(calendar) ? `by the working days of the calendar ${calendarId}` : onDays]),
    ...(hours ? [`only between ${formatTimeOfDay(hours.from)} and ${formatTimeOfDay(hours.to)}`] : []),
    ...(nightEndOf(calendar) > 0 ? ["where a night belongs to the day on which it begins"] : []),
  ];
}

/** The rule as a cron expression. Monthly on the 29th or 30th has no exact one: this one lacks February's last day. */
export function cronOf(calendar: Calendar): string | null {
  return calendar.kind === "cron" ? calendar.cron : null;
}

function cronInWords(calendar: CronCalendar): string {
  const { terms } = readCron(calendar.cron, "cron");
  const fields = CRON_FIELDS.map((field) => terms[field.key]?.map((term) => plainTerm(term, field)).join(",") ?? "*");
  // cronstrue reads W and L-n only where they stand alone.
  if (/W|L-/.test(fields[3] ?? "") && /,|-.*W/.test(fields[3] ?? "")) return `On the cron schedule ${calendar.cron}`;
  try {
    const words = cronstrue.toString(fields.join(" "), { use24HourTimeFormat: true });
    const rule = ruleOf(calendar);
    const daily = !rule.days && !rule.weekdays && timesPerDay(rule) === 1;
    return daily ? words.replace(/^At [\d:]+/, "$&, every day") : words;
  } catch {
    return `On the cron schedule ${calendar.cron}`;
  }
}

/** Spells a list item as cronstrue reads it rightly: in numbers, and with no step that is never taken. */
function plainTerm(term: Term, { min, max }: CronField): string {
  if (term.kind === "lastDay") return term.before === 0 ? "L" : `L-${term.before}`;
  if (term.kind === "nearestWeekday") return `${term.day > 0 ? term.day : `L${term.day || ""}`}W`;
  if (term.kind === "weekdayOfMonth") return term.nth === "last" ? `${term.weekday}L` : `${term.weekday}#${term.nth}`;
  const { from, to, step } = term;
  if (from <= to && from + step > to) return String(from);
  if (step === 1) return `${from}-${to}`;
  return from === min && to === max ? `*/${step}` : `${from}-${to}/${step}`;
}
