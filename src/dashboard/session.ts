import { parse, serialize } from "hono/utils/cookie";
import { TicklessError } from "../contract/errors.js";
import type { Settings } from "../engine/settings.js";
import { authenticateKeyId } from "../operations/authenticate.js";
import type { Caller } from "../operations/caller.js";
import { type Arrival, dashboardPath } from "./visit.js";

const SESSION_SECS = 12 * 3600;

/** The value of `Set-Cookie` that starts a session. It names the key by its id, and never holds the key. */
export async function startSession({ keyring, settings, now }: Arrival, { keyId }: Caller): Promise<string> {
  const expires = String(now + SESSION_SECS * 1000);
  const tag = await keyring.tag("session", signedText(settings, keyId, expires));
  return cookie(settings, `${keyId}.${expires}.${tag}`, SESSION_SECS);
}

export function endSession({ settings }: Arrival): string {
  return cookie(settings, "", 0);
}

/** The tag is checked before any query, so a forged cookie cannot keep Neon awake. */
export async function readSession(arrival: Arrival): Promise<Caller> {
  const { keyring, settings, request, now } = arrival;
  const value = parse(request.headers.get("cookie") ?? "")[cookieName(settings)] ?? "";
  const [keyId = "", expires = "", tag = ""] = value.split(".");
  const isValid = Number(expires) > now && (await keyring.verify("session", signedText(settings, keyId, expires), tag));
  if (!isValid) throw new TicklessError("unauthorized", "Sign in.");
  return authenticateKeyId(arrival, keyId);
}

/** SameSite alone would let in a sibling subdomain, or another port of localhost. */
export function requireSameOrigin({ request, settings }: Arrival): void {
  const origin = request.headers.get("origin");
  if ([request.url, settings.url].some((url) => new URL(url).origin === origin)) return;
  throw new TicklessError("forbidden", "This request did not come from the dashboard, so nothing was changed.");
}

/** The root key has no row to revoke, so its sessions are bound to the key itself. */
function signedText({ apiKey }: Settings, keyId: string, expires: string): string {
  return JSON.stringify([keyId, expires, keyId === "root" ? apiKey : null]);
}

/** Browsers share cookies between ports, and local stacks run side by side. */
function cookieName({ url }: Settings): string {
  const { port } = new URL(url);
  return port ? `tickless_session_${port}` : "tickless_session";
}

function cookie(settings: Settings, value: string, maxAge: number): string {
  const secure = settings.url.startsWith("https:");
  // Lax, so that a link in a chat message opens its page.
  const options = { path: dashboardPath(settings), httpOnly: true, sameSite: "Lax", secure, maxAge } as const;
  return serialize(cookieName(settings), value, options);
}
