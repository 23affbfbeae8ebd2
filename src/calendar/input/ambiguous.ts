// Timings that can be read in two ways. The readers take them, since one that is stored must keep its meaning, so each
// place that takes a timing from a caller refuses a new one here.
import { quote, TicklessError } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import { type Ambiguity, cronAmbiguity } from "../cron/ambiguity.js";
import { looksLikeCron, readCron } from "../cron/syntax.js";
import type { Timing } from "../types.js";
import { CAPITAL_M_REASON, hasCapitalM } from "./delay.js";

interface AmbiguousValue extends Ambiguity {
  field: keyof Timing;
  /** Without its stray spaces. A cron expression is the same value in whichever field it is given. */
  value: string;
  isCron: boolean;
}

const FIELDS = ["cron", "custom_cron", "run_at", "every", "start_at", "end_at"] as const;

/** Refuses each ambiguous value, unless `stored` has it already. */
export function refuseAmbiguous(timing: Timing, stored: Timing = {}): void {
  const known = ambiguousValuesOf(stored);
  for (const { field, value, isCron, reason } of ambiguousValuesOf(timing)) {
    if (known.some((old) => old.value === value && (isCron || old.field === field))) continue;
    throw new TicklessError(isCron ? "invalid_cron" : "invalid_time", `${quote(value)} ${reason}`, field);
  }
}

export function ambiguityWarnings(timing: Timing): Warning[] {
  return ambiguousValuesOf(timing).map(({ code, field, value, reason }) => ({
    code,
    detail: `${field} goes on as it was stored, though a new ${quote(value)} is refused: it ${reason}`,
  }));
}

function ambiguousValuesOf(timing: Timing): AmbiguousValue[] {
  return FIELDS.flatMap((field): AmbiguousValue[] => {
    const text = timing[field];
    if (typeof text !== "string") return [];
    if (hasCapitalM(text)) {
      const value = text.replace(/\s+/g, " ").trim();
      return [{ code: "minutes_not_months", reason: CAPITAL_M_REASON, field, value, isCron: false }];
    }
    if (!looksLikeCron(text)) return [];
    try {
      const syntax = readCron(text, field);
      const ambiguity = cronAmbiguity(syntax);
      return ambiguity ? [{ ...ambiguity, field, value: syntax.expression, isCron: true }] : [];
    } catch (error) {
      // P10: a stored expression that cannot be read must not stand in the way of the edit that mends it.
      if (error instanceof TicklessError) return [];
      throw error;
    }
  });
}
