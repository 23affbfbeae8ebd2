// Cron expressions that parse, and that other schedulers or their authors read in another way.
import { quote, TicklessError } from "../../contract/errors.js";
import { WEEKDAYS } from "../units.js";
import { eventBridgeHint, weekdaysCountedFromSunday } from "./eventbridge.js";
import type { CronSyntax } from "./syntax.js";
import { CRON_FIELDS } from "./terms.js";

export interface Ambiguity {
  /** The code of the warning for a schedule that already has the value. */
  code: string;
  /** Follows the quoted value, and says what to write instead. */
  reason: string;
}

export function cronAmbiguity({ expression, terms }: CronSyntax): Ambiguity | undefined {
  const hint = eventBridgeHint(expression);
  if (hint) return { code: "cron_dialect", reason: `is ambiguous.${hint}` };

  const fields = expression.split(" ");
  const [, , , days = "", , weekdays = ""] = fields.length === 5 ? ["0", ...fields] : fields;
  // Quartz has no weekday 0, so a list that holds one can only count from Sunday = 0.
  if (days === "?" && /(^|[,-])0*[1-7]/.test(weekdays) && !/(^|[,-])0+(?!\d)/.test(weekdays)) {
    return { code: "cron_dialect", reason: bothReadingsOf(weekdays) };
  }
  if (/(^|,)\w+\/\d/.test(weekdays)) {
    const remedy = "List the weekdays, or for every other week use an rrule such as FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.";
    return { code: "cron_step", reason: `has a step in ${quote(weekdays)} that counts days, not weeks. ${remedy}` };
  }
  for (const { key, label, min, max } of CRON_FIELDS) {
    const size = key === "dayOfWeek" ? 7 : max - min + 1;
    if (!terms[key]?.some((term) => term.kind === "range" && term.step > size)) continue;
    const remedy = 'For an even interval, use the field every, such as "90m", or an rrule with INTERVAL.';
    return {
      code: "cron_step",
      reason: `has a step that is never taken, since the ${label} field starts again after ${size}. ${remedy}`,
    };
  }
  if (terms.dayOfMonth && terms.dayOfWeek && (days.startsWith("*") || weekdays.startsWith("*"))) {
    const cause =
      "restricts both day fields, one with a * step. Some crons then need both to match, and others either.";
    const remedy = "For either, write the step with a range, such as 1-31/2. For both, use an rrule.";
    return { code: "cron_either_day", reason: `${cause} ${remedy}` };
  }
  return undefined;
}

function bothReadingsOf(weekdays: string): string {
  const ours = weekdays.replace(/(?<=^|[,-])\d+/g, (day) => WEEKDAYS[Number(day) % 7]?.slice(0, 3).toUpperCase() ?? "");
  const quartz = weekdaysCountedFromSunday(weekdays, (reason) => {
    throw new TicklessError("invalid_cron", reason);
  });
  const remedy = `Write ${quote(quartz)} for Quartz's days, or ${quote(ours)} for Spring's.`;
  return `numbers its weekdays beside a ?, where 1 is Sunday to Quartz and Monday to Spring. ${remedy}`;
}
