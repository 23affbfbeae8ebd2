import { quote, TicklessError } from "../contract/errors.js";
import type { Warning } from "../contract/warnings.js";
import { roundedNumbers } from "./json-text.js";

/** Content must reach the consumer untouched. A 64-bit id with other digits is another id, so that is refused. */
export function checkNumbers(json: string): Warning[] {
  let first: string | undefined;
  for (const { start, end } of roundedNumbers(json)) {
    const written = json.slice(start, end);
    if (/^-?\d+$/.test(written)) {
      const reason = `holds the number ${quote(written)}, which JSON parsers would round. Send it as a string.`;
      throw new TicklessError("invalid_input", reason, "body");
    }
    first ??= written;
  }
  if (first === undefined) return [];
  const detail = `The number ${quote(first)} was rounded to ${Number(first)}. To keep every digit, send it as a string.`;
  return [{ code: "rounded_number", detail }];
}
