import { TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { CONTENT_FIELDS } from "../contract/vocabulary.js";
import { countBackslashes, countValues } from "../core/json-text.js";

const CONTENT_NAMES = new Set<unknown>(CONTENT_FIELDS);

/** Whatever the Content-Type says: `curl -d` labels JSON as a form. No body reads as `{}`. */
export function parseBody(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  const json = text.trim() || "{}";
  // The values are counted first, because a few megabytes of `{}` would take more than a Worker's memory to parse.
  checkCount(countValues(json), LIMITS.requestValues, "values");
  checkCount(countBackslashes(json), LIMITS.requestBackslashes, "backslashes");
  try {
    const body = parse(json);
    checkCount(countFieldValues(body), LIMITS.requestFieldValues, "values besides schedules' content");
    return body;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = /^([\w%.+-][\w%.+[\]-]{0,200}=|--.{1,70}\s+content-disposition: form-data)/i.test(json)
      ? 'is form-encoded. Send JSON, such as {"run_at": "30m"}.'
      : `is not JSON (${error.message}). Check quotes and commas.`;
    throw new TicklessError("invalid_json", reason, "body");
  }
}

/** It does not recurse, because the body's depth has not been checked yet. */
function countFieldValues(body: unknown): number {
  const values = [body];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    for (const [name, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (!CONTENT_NAMES.has(name)) values.push(member);
    }
  }
  return values.length;
}

function checkCount(count: number, max: number, what: string): void {
  if (count <= max) return;
  throw new TicklessError(
    "too_large",
    `holds over ${max.toLocaleString("en")} ${what}. Send less in one request.`,
    "body",
  );
}
