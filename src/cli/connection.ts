import { readdir } from "node:fs/promises";
import { resolve } from "node:path";
import { parseUrl } from "../core/url.js";
import { isPortFree, LOOPBACK } from "../local/loopback.js";
import { createClient, type TicklessClient } from "../sdk/client.js";
import { readBypassHeaders } from "../settings.js";
import { CommandError, type Context, variable } from "./context.js";
import { readText } from "./read-file.js";

export interface Connection {
  url: string;
  apiKey: string | undefined;
}

/** The local stack's key is only ever sent to the local stack. */
export async function findConnection(context: Context): Promise<Connection | undefined> {
  const [given, apiKey] = [variable(context, "TICKLESS_URL"), variable(context, "TICKLESS_API_KEY")];
  const url = given && readAddress(given, "TICKLESS_URL");
  const local = url && apiKey ? undefined : await findLocalStack(context);
  if (url)
    return { url, apiKey: apiKey ?? (url.replace("localhost", LOOPBACK) === local?.url ? local.apiKey : undefined) };
  if (!local) return undefined;
  context.output.note(`Using the local stack at ${local.url}`);
  return { url: local.url, apiKey: apiKey ?? local.apiKey };
}

export const NO_ADDRESS = "TICKLESS_URL is not set, and `tickless dev` is not running in this folder.";
export const NO_KEY = "TICKLESS_API_KEY is not set.";

export async function connect(context: Context): Promise<TicklessClient> {
  const connection = await findConnection(context);
  if (!connection) throw new CommandError(`${NO_ADDRESS} Set it, or give --url or --env-file.`, "misconfigured");
  if (!connection.apiKey) throw new CommandError(`${NO_KEY} Set it, or give --api-key or --env-file.`, "misconfigured");
  return clientFor(context, connection);
}

export function clientFor(context: Context, { url, apiKey }: Connection): TicklessClient {
  const bypass = readBypassHeaders(context.env);
  const fetch = (address: string, init: RequestInit): Promise<Response> =>
    context.fetch(address, { ...init, headers: { ...init.headers, ...bypass } });
  try {
    return createClient({ url, apiKey, fetch });
  } catch (error) {
    throw new CommandError((error as Error).message, "misconfigured");
  }
}

/** In the form that the deployment gives its own address, which QStash's signature must match exactly. */
export function readAddress(text: string, name: string): string {
  const url = parseUrl(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.href.replace(/\/+$/, "");
  }
  throw new CommandError(`${name} is not a plain address. Write it in full, such as https://example.com.`);
}

/** A running stack keeps a file named after its process and port in the data folder. */
async function findLocalStack(context: Context): Promise<Connection | undefined> {
  const folder = resolve(context.cwd, variable(context, "TICKLESS_DATA_DIR") ?? ".tickless");
  const names = await readdir(folder).catch((): string[] => []);
  for (const name of names.includes("api-key") ? names : []) {
    const port = /^lock-\d+-(\d+)$/.exec(name)?.[1];
    if (!port || (await isPortFree(Number(port)))) continue;
    return { url: `http://${LOOPBACK}:${port}`, apiKey: (await readText(folder, "api-key")).trim() };
  }
  return undefined;
}
