import { randomBytes } from "node:crypto";
import { quote } from "../contract/errors.js";
import { parseUrl } from "../core/url.js";
import type { DataFolder } from "./data-folder.js";
import { StartupError } from "./startup-error.js";

export type Env = Record<string, string>;

/** The environment, split into what the stack itself reads and what it hands to the Worker. */
export interface Variables {
  port: number;
  dataDir: string | undefined;
  postgresUrl: string | undefined;
  redisUrl: string | undefined;
  passedOn: Env;
}

/**
 * The addresses of Postgres and Redis are left out. One that is left in the shell is usually production's, and the
 * stack would migrate that database, fire its jobs or overwrite its hints.
 */
const PASSED_ON = /^(TICKLESS_(?!DATA_DIR$)|QSTASH_|CRON_SECRET$)/;

/** A blank variable counts as unset. */
export function readVariables(env: Record<string, string | undefined>): Variables {
  const given = (name: string): string | undefined => env[name]?.trim() || undefined;

  function serverUrl(name: string, schemes: string[]): string | undefined {
    const url = given(name);
    if (url && !schemes.includes(parseUrl(url)?.protocol ?? "")) {
      throw new StartupError(`${name} must be a URL that starts with ${schemes[0]}//.`);
    }
    return url;
  }

  const port = given("PORT") ?? "0";
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new StartupError(`PORT must be a whole number up to 65535, or 0 for any free port, not ${quote(port)}.`);
  }
  const names = Object.keys(env).filter((name) => PASSED_ON.test(name) && given(name));
  return {
    port: Number(port),
    dataDir: given("TICKLESS_DATA_DIR"),
    postgresUrl: serverUrl("LOCAL_POSTGRES_URL", ["postgres:", "postgresql:"]),
    redisUrl: serverUrl("LOCAL_REDIS_URL", ["redis:", "rediss:"]),
    passedOn: Object.fromEntries(names.map((name) => [name, env[name] ?? ""])),
  };
}

export function randomToken(): string {
  return randomBytes(24).toString("hex");
}

/** The secret saved under this name, generated on first use. */
export async function lastingSecret(folder: DataFolder | undefined, name: string): Promise<string> {
  const saved = await folder?.read(name);
  if (saved) return saved;
  const secret = randomToken();
  await folder?.write(name, secret);
  return secret;
}
