/** `tickless dev --app`. An app syncs on the first request after its code is reloaded, so this keeps sending one. */

import { InvalidArgumentError } from "commander";
import { parseUrl } from "../../core/url.js";
import { DEFAULT_PATH } from "../../sdk/app-settings.js";
import type { TicklessClient } from "../../sdk/client.js";
import { pauseInRealTime } from "../../sdk/pause.js";
import { parseJson } from "../../sdk/transport.js";

const POLL_MS = 2000;
/** A development server compiles the route on its first request. */
const PATIENCE_MS = 60_000;

/** Takes an address, with or without its scheme, or a port alone. */
export function readAppUrl(given: string): string {
  const text = given.trim().replace(/^:?(?=\d+$)/, "localhost:");
  const whole = text.includes("://") ? text : `http://${text}`;
  const url = parseUrl(whole);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.pathname === "/" ? url.origin : url.href;
  }
  throw new InvalidArgumentError("It must be the app's address, such as http://localhost:3000.");
}

/** Says what changes, in the app's answer and in its declared schedules, until the signal aborts. */
export async function followApp(
  appUrl: string,
  client: TicklessClient,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const handlerUrl = new URL(appUrl).pathname === "/" ? appUrl + DEFAULT_PATH : appUrl;
  let lastState = "";
  let known = new Map<string, string>();
  for (; !signal.aborted; await pauseInRealTime(POLL_MS, signal)) {
    const state = await askApp(handlerUrl);
    if (state !== lastState) say(state);
    lastState = state;

    const declared = await readDeclared(client).catch(() => known);
    for (const [key, words] of declared) if (known.get(key) !== words) say(`${key}: ${words}`);
    for (const key of known.keys()) if (!declared.has(key)) say(`${key}: removed`);
    known = declared;
  }
}

async function askApp(url: string): Promise<string> {
  try {
    const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) });
    const { sync, detail } = parseJson(await response.text()) ?? {};
    if (sync === "synced" || sync === "pending") return `The app answers at ${url}`;
    if (typeof sync === "string") return `The app has not synced: ${detail}`;
    const hint =
      response.status >= 500 ? "See the app's log." : "Mount the handler there, or put its path in --app's address.";
    return `${url} answers ${response.status}, and not as Tickless's handler does. ${hint}`;
  } catch {
    return `Waiting for the app at ${url}`;
  }
}

async function readDeclared(client: TicklessClient): Promise<Map<string, string>> {
  const declared = new Map<string, string>();
  for await (const { app, key, description } of client.iterateSchedules({ q: "wf_" })) {
    if (app && key) declared.set(key, description);
  }
  return declared;
}
