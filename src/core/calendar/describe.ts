import cronstrue from "cronstrue";
import { BoundedCache } from "./cache.js";
import { ruleOf } from "./cron-rule.js";
import { readCron } from "./cron-syntax.js";
import { CRON_FIELDS, type CronField, type Term } from "./cron-terms.js";
import { delayInWords } from "./delay.js";
import type { Calendar, CronCalendar } from "./types.js";
import { formatInZone } from "./zone-time.js";

const descriptions = new BoundedCache<string, string>(1000);

/** Such as "At 09:00, Monday through Friday (Europe/Berlin)". */
export function describeCalendar(calendar: Calendar): string {
  const zone = calendar.timezone ?? "UTC";
  if (calendar.kind === "once") return `Once, on ${formatInZone(calendar.at, zone)} (${zone})`;

  const parts =
    calendar.kind === "every"
      ? [`Every ${delayInWords(calendar.intervalMs).replace(/^1 (?=\w+$)/, "")}`]
      : [descriptions.get(calendar.cron, () => cronInWords(calendar))];
  if (calendar.kind === "cron" && calendar.clampDay) parts.push("or on the last day of a shorter month");
  const from = Math.max(calendar.startAt ?? 0, calendar.firstAt ?? 0);
  if (from > 0) parts.push(`from ${formatInZone(from, zone)}`);
  if (calendar.endAt !== null) parts.push(`until ${formatInZone(calendar.endAt, zone)}`);
  return `${parts.join(", ")} (${zone})`;
}

/** The rule as a cron expression. Monthly on the 29th or 30th has no exact one: this one lacks February's last day. */
export function cronOf(calendar: Calendar): string | null {
  return calendar.kind === "cron" ? calendar.cron : null;
}

function cronInWords(calendar: CronCalendar): string {
  const { terms } = readCron(calendar.cron, "cron");
  const fields = CRON_FIELDS.map((field) => terms[field.key]?.map((term) => plainTerm(term, field)).join(",") ?? "*");
  try {
    const words = cronstrue.toString(fields.join(" "), { use24HourTimeFormat: true });
    const { days, weekdays, hours, minutes, seconds } = ruleOf(calendar);
    const daily = !days && !weekdays && hours.length * minutes.length * seconds.length === 1;
    return daily ? words.replace(/^At [\d:]+/, "$&, every day") : words;
  } catch {
    return `On the cron schedule ${calendar.cron}`;
  }
}

/** Spells a list item as cronstrue reads it rightly: in numbers, and with no step that is never taken. */
function plainTerm(term: Term, { min, max }: CronField): string {
  if (term.kind === "lastDay") return "L";
  if (term.kind === "weekdayOfMonth") return term.nth === "last" ? `${term.weekday}L` : `${term.weekday}#${term.nth}`;
  const { from, to, step } = term;
  if (from <= to && from + step > to) return String(from);
  if (step === 1) return `${from}-${to}`;
  return from === min && to === max ? `*/${step}` : `${from}-${to}/${step}`;
}
