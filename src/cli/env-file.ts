import { parse } from "dotenv";
import { CommandError } from "./context.js";
import { readText } from "./read-file.js";

/** A file that was asked for wins over the shell's variables. Its blanks stand for what is yet to be filled in. */
export async function readEnvFile(cwd: string, file: string): Promise<Record<string, string>> {
  const entries = Object.entries(parse(await readText(cwd, file)));
  if (entries.length === 0) throw new CommandError(`${file} holds no variables. Write each on a line, as NAME=value.`);
  return Object.fromEntries(entries.filter(([, value]) => value.trim()));
}
