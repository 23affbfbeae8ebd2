import { type ParseError, parse as parseJsonc, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { parseJson } from "../../sdk/transport.js";
import { CommandError } from "../context.js";

export function parseDocument(text: string, file: string): Record<string, unknown> {
  if (!text.trim()) throw new CommandError(`${file} is empty.`);
  if (/\.[cm]?[jt]s$/i.test(file)) {
    throw new CommandError(`${file} is code. Copy its crons into a JSON file, as {"crons": [...]}, and import that.`);
  }
  // JSON.parse is tried first for exports: it is quicker, and it keeps a member named __proto__.
  const document = isToml(text, file) ? readToml(text, file) : (parseJson(text) ?? readJsonc(text, file));
  if (typeof document === "object" && document && !Array.isArray(document)) return document as Record<string, unknown>;
  throw new CommandError(`${file} must hold one JSON object, in braces.`);
}

/** By the content, so that a template such as wrangler.toml.example is read too. No JSON starts with a key or # comment. */
export function isToml(text: string, file: string): boolean {
  return /\.toml$/i.test(file) || /^\s*(#|\[\[?[\w.-]+\]\]?\s*[#\n]|["']?[\w$.-]+["']?\s*=)/.test(text);
}

function readToml(text: string, file: string): unknown {
  try {
    return parseToml(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new CommandError(`${file}, line ${error.line}: ${error.message.split("\n")[0]}.`);
  }
}

/** Wrangler allows comments and trailing commas in .json too. */
function readJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const document = parseJsonc(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return document;
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const line = text.slice(0, first.offset).split("\n").length;
  const isCutShort = errors.some(({ offset }) => offset >= text.trimEnd().length);
  throw new CommandError(
    `${file}, line ${line}: not valid JSON (${cause.toLowerCase()}).${isCutShort ? " The file may be cut short." : ""}`,
  );
}
