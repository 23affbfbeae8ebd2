import { quote, TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import type { Warning } from "../contract/warnings.js";
import { countValues, roundedNumbers } from "../core/json-text.js";

/** Whatever the Content-Type says: `curl -d` labels JSON as a form. No body reads as `{}`. */
export function parseBody(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  const json = text.trim() || "{}";
  // The values are counted first, because a few megabytes of `{}` would take more than a Worker's memory to parse.
  if (json.length > LIMITS.requestValues && countValues(json) > LIMITS.requestValues) {
    const reason = `holds over ${LIMITS.requestValues.toLocaleString("en")} values. Send less in one request.`;
    throw new TicklessError("too_large", reason, "body");
  }
  try {
    return parse(json);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = /^([\w%.+-][\w%.+[\]-]{0,200}=|--.{1,70}\s+content-disposition: form-data)/i.test(json)
      ? 'is form-encoded. Send JSON, such as {"run_at": "30m"}.'
      : `is not JSON (${error.message}). Check quotes and commas.`;
    throw new TicklessError("invalid_json", reason, "body");
  }
}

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
