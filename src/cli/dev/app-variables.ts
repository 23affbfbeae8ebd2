import { randomBytes } from "node:crypto";
import { appendFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "dotenv";
import { LOOPBACK } from "../../local/loopback.js";
import { readText } from "../read-file.js";

const SECRET = "TICKLESS_WEBHOOK_SECRET";

/** Adds what the app lacks to the file that its development server reads. Gives the lines that tell the user. */
export async function giveVariables(
  folder: string,
  stack: { url: string; apiKey: string },
  appUrl: string,
): Promise<string[]> {
  const names = await readdir(folder);
  const file = chooseFile(names);
  const read = (name: string): Promise<string> | string => (names.includes(name) ? readText(folder, name) : "");
  const text = await read(file);
  // Next.js and Vite let this other file win.
  const present = parse(file === ".dev.vars" ? text : `${text}\n${await read(".env.development.local")}`);
  const wanted = Object.entries({
    TICKLESS_URL: stack.url,
    TICKLESS_API_KEY: stack.apiKey,
    TICKLESS_APP_URL: appUrl,
    [SECRET]: `whsec_${randomBytes(32).toString("base64")}`,
  });
  const missing = wanted.filter(([name]) => !present[name]?.trim());
  const differing = wanted.filter(([name, value]) => name !== SECRET && present[name] && !isSame(present[name], value));
  const asLines = (entries: [string, string][]): string[] => entries.map(([name, value]) => `${name}=${value}`);
  const toCorrect = (entries: [string, string][]): string[] => [
    `The app has other values for ${differing.map(([name]) => name).join(", ")}, which were kept. To use this Tickless, set in ${file}:`,
    ...asLines(entries).map((line) => `  ${line}`),
  ];

  // Beside another deployment's address, our key would be sent there, and the app would sync to it.
  if (differing.some(([name]) => name === "TICKLESS_URL")) return toCorrect([...differing, ...missing]);
  const lines = differing.length > 0 ? toCorrect(differing) : [];
  if (missing.length === 0) return lines;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const added = [
    ...(text && !text.endsWith("\n") ? [""] : []),
    "# For `tickless dev`. Keep this file out of git.",
    ...asLines(missing),
    "",
  ];
  await appendFile(join(folder, file), added.join(newline), { mode: 0o600 });
  return [
    `Added ${missing.map(([name]) => name).join(", ")} to ${file}.`,
    `Restart the app, unless it reloads that file. Plain Node reads it with --env-file ${file}.`,
    ...lines,
  ];
}

/** Wrangler reads .env files only while there is no .dev.vars, so making one would hide them. */
function chooseFile(names: string[]): string {
  if (names.some((name) => name.startsWith("next.config."))) return ".env.local";
  const isWorker = names.some((name) => /^wrangler\.(toml|jsonc?)$/.test(name));
  const hasEnvFile = names.includes(".env") || names.includes(".env.local");
  return names.includes(".dev.vars") || (isWorker && !hasEnvFile) ? ".dev.vars" : ".env.local";
}

function isSame(...values: [string, string]): boolean {
  const [first, second] = values.map((value) =>
    value.trim().replace("//localhost", `//${LOOPBACK}`).replace(/\/+$/, ""),
  );
  return first === second;
}
