import type { OptionValues } from "commander";
import { CommandError } from "./context.js";

/** The server checks them, so here they fit any body or query. */
export type Fields = Record<string, never>;

const snakeCase = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`).replaceAll("-", "_");

/** Flags are the API's fields with hyphens, which Commander turns into camel case. `renamed` has the exceptions. */
export function fieldsOf(options: OptionValues, renamed: Record<string, string> = { search: "q" }): Fields {
  const fieldOf = (flag: string): string =>
    Object.hasOwn(renamed, flag) ? (renamed[flag] as string) : snakeCase(flag);
  const { clear = [], ...given } = options;
  const fields = Object.fromEntries(Object.entries(given).map(([flag, value]) => [fieldOf(flag), value]));
  for (const name of (clear as string[]).map((flag) => fieldOf(flag.replace(/^--/, "").toLowerCase()))) {
    if (fields[name] != null) throw new CommandError(`${name} is both given and cleared. Choose one.`);
    fields[name] = null;
  }
  return fields as Fields;
}

export function requireChange(fields: Fields): Fields {
  if (Object.keys(fields).length > 0) return fields;
  throw new CommandError("Nothing to change. Give a flag: --help lists them.");
}
