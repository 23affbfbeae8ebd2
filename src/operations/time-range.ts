import { parseInstant } from "../calendar/index.js";
import { TicklessError } from "../contract/errors.js";

/** Both ends are inclusive. */
export function readRange(
  range: { from?: string | null; to?: string | null },
  now: number,
  timezone: string | undefined,
): { from?: number; to?: number } {
  const read = (field: "from" | "to"): number | undefined => {
    // In a query string, the unescaped + of an offset arrives as a space.
    const text = range[field]?.trim().replace(/(T[\d:.]+) (\d\d:?\d\d)$/, "$1+$2");
    return text === undefined ? undefined : parseInstant(text, field, { now, timezone });
  };
  const from = read("from");
  const to = read("to");
  if (from !== undefined && to !== undefined && to < from) {
    throw new TicklessError("invalid_time", "is before `from`. Swap the two.", "to");
  }
  return { from, to };
}
