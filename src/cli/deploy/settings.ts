// The settings of a deploy. They come from the settings file and the user, and never from the shell, which may hold
// the variables of another deployment or of the user's own app.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readDatabaseUrl, readSettings } from "../../settings.js";
import { CommandError, type Context } from "../context.js";
import { readEnvFile } from "../env-file.js";
import { SETTINGS_FILE } from "../init/templates.js";

export type Variables = Record<string, string>;

/** The last one lets this command run the first tick, where a new cron trigger can take 15 minutes to start. */
const GENERATED = ["TICKLESS_API_KEY", "TICKLESS_SECRET", "CRON_SECRET"];

export async function readSavedSettings({ cwd }: Context): Promise<Variables> {
  return existsSync(join(cwd, SETTINGS_FILE)) ? readEnvFile(cwd, SETTINGS_FILE) : {};
}

export async function chooseDatabase({ ask }: Context, saved: Variables, given?: string): Promise<string> {
  const answer = given ?? saved.DATABASE_URL ?? (await ask?.("The database's address (postgresql://…): "));
  if (!answer?.trim()) {
    throw new CommandError("The database's address is missing. Type it when asked, or give --database-url.");
  }
  // A console offers the address as a psql command, or as a line for a .env file.
  const url = readDatabaseUrl({ DATABASE_URL: answer.trim().replace(/^(psql\s+|DATABASE_URL\s*=)/, "") });
  if (saved.DATABASE_URL && url !== readDatabaseUrl(saved)) {
    throw new CommandError(
      `${SETTINGS_FILE} names another database. To move to this one, follow docs/upgrading.md and change it there.`,
    );
  }
  return url;
}

/** Adds what the file lacks. It throws if a setting is wrong, since that would stop a Worker that is running now. */
export function completeSettings(saved: Variables, chosen: Variables): Variables {
  const generated = Object.fromEntries(GENERATED.map((name) => [name, randomBytes(32).toString("hex")]));
  const settings = { ...generated, ...chosen, ...saved };
  // The bindings exist only in the Worker, so the variables are read as a host without bindings would read them.
  readSettings({ TICKLESS_URL: "https://not-yet-known.invalid", ...settings }, "vercel", "alarm");
  return settings;
}

/** Cloudflare's name for the region of a Neon address, such as ep-x.c-2.eu-central-1.aws.neon.tech. */
export function regionOf(databaseUrl: string): string | undefined {
  const [, region, cloud] = /\.([a-z\d-]+)\.(aws|azure)\.neon\.tech$/.exec(new URL(databaseUrl).hostname) ?? [];
  return region && `${cloud}:${region}`;
}
