import { quote, TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { MAX_REQUEST_DEPTH, tooDeep } from "../contract/parse.js";
import { UnparsedJson } from "../contract/unparsed-json.js";
import { CONTENT_FIELDS } from "../contract/vocabulary.js";
import type { Warning } from "../contract/warnings.js";
import { roundedNumbers, tokensOf } from "../core/json-text.js";

/** Each value takes two bytes at least, with its comma. */
const MAX_CONTENT_VALUES = LIMITS.contentBytes / 2;
const CONTENT_NAMES = new Set<unknown>(CONTENT_FIELDS);

/** Whatever the Content-Type says: `curl -d` labels JSON as a form. No body reads as `{}`. */
export function parseBody(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  const json = text.trim() || "{}";
  try {
    return json.length <= LIMITS.contentBytes ? parse(json) : parseLarge(json, parse);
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

/**
 * Parsed at once, 8 MiB of `{}` would take more than a Worker's memory. So the content of each schedule in a list stays
 * text, to be parsed on its own when it is needed, and the values around it are counted first.
 */
function parseLarge(json: string, parse: (json: string) => unknown): unknown {
  const contents = findContents(json);
  if (contents.length === 0) return parse(json);
  const unparsed = contents.map(({ start, end }) => new UnparsedJson(json.slice(start, end)));
  for (const each of unparsed) each.toJSON();
  // Each is replaced by a NUL and its number. No valid request holds a NUL of its own.
  const parts = contents.map(({ start }, index) => `${json.slice(contents[index - 1]?.end, start)}"\\u0000${index}"`);
  return JSON.parse(parts.join("") + json.slice(contents.at(-1)?.end), (name, value) =>
    CONTENT_NAMES.has(name) && value?.[0] === "\0" ? (unparsed[value.slice(1)] ?? value) : value,
  );
}

/** Where content that is an object or an array stands, inside the items of a list. */
function findContents(json: string): { start: number; end: number }[] {
  const contents = [];
  let content: { name: string; start: number; depth: number; values: number } | undefined;
  let lastString = { start: 0, end: 0 };
  let depth = 0;
  let values = 0;
  // The content of a single schedule is parsed in place, so its fields are counted together.
  let ownValues = 0;
  // Each comma brings a value, and so does each bracket that is not closed at once.
  for (const token of tokensOf(json, /\{\}|\[\]|[{}[\],]/)) {
    const mark = json[token.start];
    if (mark === '"') {
      lastString = token;
    } else if (mark === "}" || mark === "]") {
      if (content?.depth === --depth) {
        if (depth === 1) ownValues = content.values;
        else contents.push({ start: content.start, end: token.end });
        content = undefined;
      }
    } else if (token.end === token.start + 1) {
      if (content && ++content.values > MAX_CONTENT_VALUES) throw tooLarge("is over 256 KiB", content.name);
      if (!content && ++values > LIMITS.requestValues) {
        throw tooLarge(`holds over ${LIMITS.requestValues.toLocaleString("en")} values`, "body");
      }
      if (mark === ",") continue;
      const name = !content && depth !== 2 && /^"(\w+)"\s*:\s*$/.exec(json.slice(lastString.start, token.start))?.[1];
      if (name && CONTENT_NAMES.has(name))
        content = { name, start: token.start, depth, values: depth === 1 ? ownValues : 0 };
      if (++depth > MAX_REQUEST_DEPTH) throw tooDeep(content?.name ?? "body");
    }
  }
  // The parser would build all of it before finding that it does not end.
  if (depth !== 0) throw new SyntaxError("its brackets do not match");
  return contents;
}

function tooLarge(cause: string, field: string): TicklessError {
  return new TicklessError("too_large", `${cause}. Store the data elsewhere, and send its id.`, field);
}
