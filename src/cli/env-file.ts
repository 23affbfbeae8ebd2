import { readdir } from "node:fs/promises";
import { parse } from "dotenv";
import { CommandError } from "./context.js";
import { readText } from "./read-file.js";

/** A file that was asked for wins over the shell's variables. Its blanks stand for what is yet to be filled in. */
export async function readEnvFile(cwd: string, file: string): Promise<Record<string, string>> {
  const entries = Object.entries(parse(await readText(cwd, file)));
  if (entries.length === 0) throw new CommandError(`${file} holds no variables. Write each on a line, as NAME=value.`);
  return Object.fromEntries(entries.filter(([, value]) => value.trim()));
}

/** No file is read unasked: a project's files name different deployments, and a sync must not reach the wrong one. */
export async function adviceOnEnvFiles(cwd: string): Promise<string[]> {
  const isEnvFile = (name: string): boolean =>
    /^\.(env|dev\.vars)(\.|$)/.test(name) && !/example|sample|template/.test(name);
  const files = (await readdir(cwd)).filter(isEnvFile).sort();
  if (files.length === 0) return [];
  return [`Not read: ${files.join(", ")}. To use a file's variables, add --env-file ${files[0]}`];
}
