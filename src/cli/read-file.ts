import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { CommandError } from "./context.js";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

/** `prepare` changes the bytes before they are decoded. */
export async function readText(cwd: string, file: string, prepare = (bytes: Uint8Array) => bytes): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(prepare(await readFile(resolve(cwd, file))));
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new CommandError(`Cannot read ${file}: ${CAUSES[code] ?? message}.`);
  }
}
