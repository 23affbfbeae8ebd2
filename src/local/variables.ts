import { randomBytes } from "node:crypto";
import { quote } from "../contract/errors.js";
import { parseUrl } from "../core/url.js";
import type { DataFolder } from "./data-folder.js";
import { StartupError } from "./startup-error.js";

export type Env = Record<string, string>;
export type GivenEnv = Record<string, string | undefined>;

/** The environment, split into what the stack itself reads and what it hands to the scheduler. */
export interface Variables {
  port: number;
  dataDir: string | undefined;
  postgresUrl: string | undefined;
  passedOn: Env;
}

/**
 * The addresses of the services are left out. One that is left in the shell is usually production's, and the stack
 * would migrate that database, fire its jobs or overwrite its hints.
 */
const PASSED_ON = /^(TICKLESS_(?!DATA_DIR$)|CRON_SECRET$)/;

/** A blank variable counts as unset. */
export function readVariables(env: GivenEnv): Variables {
  const port = env.PORT?.trim() || "0";
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new StartupError(`PORT must be a whole number up to 65535, or 0 for any free port, not ${quote(port)}.`);
  }
  return {
    port: Number(port),
    dataDir: env.TICKLESS_DATA_DIR?.trim() || undefined,
    postgresUrl: readServerUrl(env, "LOCAL_POSTGRES_URL", ["postgres:", "postgresql:"]),
    passedOn: variablesLike(env, PASSED_ON),
  };
}

export function readServerUrl(env: GivenEnv, name: string, schemes: string[]): string | undefined {
  const url = env[name]?.trim() || undefined;
  if (url && !schemes.includes(parseUrl(url)?.protocol ?? "")) {
    throw new StartupError(`${name} must be a URL that starts with ${schemes[0]}//.`);
  }
  return url;
}

export function variablesLike(env: GivenEnv, pattern: RegExp): Env {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => pattern.test(name) && value?.trim())) as Env;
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
