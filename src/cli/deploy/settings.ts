// The settings of a deploy. They come from the settings file and the user, and never from the shell, which may hold
// the variables of another deployment or of the user's own app.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../engine/settings.js";
import { readDatabaseUrl, readSettings, workerSettingNames } from "../../settings.js";
import { isLoopback } from "../../store/drivers/address.js";
import { CommandError, type Context } from "../context.js";
import { readEnvFile } from "../env-file.js";
import { SETTINGS_FILE } from "../init/templates.js";

export type Variables = Record<string, string>;

export const HYPERDRIVE_MARK = "HYPERDRIVE_ADDRESS_HASH";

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
  if (isLoopback(new URL(readAsWorker(settings).url).hostname)) {
    throw new CommandError(
      `The TICKLESS_URL in ${SETTINGS_FILE} is an address of this machine, where no Worker can be. Take the line out, and this command fills it in.`,
    );
  }
  return settings;
}

/** The bindings exist only in the Worker, so the variables are read as a host without bindings would read them. */
export function readAsWorker(settings: Variables): Settings {
  return readSettings({ TICKLESS_URL: "https://not-yet-known.invalid", ...settings }, "vercel", "alarm");
}

/** Leaves out what the Worker does not read. That may be a mistyped name, or the token of the Cloudflare account. */
export function secretsToUpload({ output }: Context, settings: Variables): Variables {
  const known = workerSettingNames();
  const unknown = Object.keys(settings).filter((name) => !known.has(name) && name !== HYPERDRIVE_MARK);
  if (unknown.length > 0) output.note(`Not uploaded, because a Worker has no such setting: ${unknown.join(", ")}`);
  return Object.fromEntries(Object.entries(settings).filter(([name]) => known.has(name)));
}

/** Cloudflare's name for the region of a Neon address, such as ep-x.c-2.eu-central-1.aws.neon.tech. */
export function regionOf(databaseUrl: string): string | undefined {
  const [, region, cloud] = /\.([a-z\d-]+)\.(aws|azure)\.neon\.tech$/.exec(new URL(databaseUrl).hostname) ?? [];
  return region && `${cloud}:${region}`;
}
