import { parse, serialize } from "hono/utils/cookie";
import { TicklessError } from "../contract/errors.js";
import type { Settings } from "../engine/settings.js";
import { authenticateKeyId } from "../operations/authenticate.js";
import type { Caller } from "../operations/caller.js";
import { endSession, requireOpenSession, type Session } from "../operations/sessions.js";
import { type Arrival, dashboardPath, type Visit } from "./visit.js";

const SESSION_SECS = 12 * 3600;

/** The value of `Set-Cookie` that starts a session. It names the key by its id, and never holds the key. */
export async function startSession({ keyring, settings, now }: Arrival, { keyId }: Caller): Promise<string> {
  const session = { id: crypto.randomUUID(), keyId, expires: now + SESSION_SECS * 1000 };
  const tag = await keyring.tag("session", signedText(settings, session));
  return cookie(settings, `${keyId}.${session.expires}.${session.id}.${tag}`, SESSION_SECS);
}

/** Ends the session for every copy of its cookie, and answers the value of `Set-Cookie` that removes this one. */
export async function leaveSession(arrival: Arrival): Promise<string> {
  const session = await readCookie(arrival);
  if (session) await endSession(arrival, session);
  return cookie(arrival.settings, "", 0);
}

export async function enterSession(arrival: Arrival): Promise<Visit> {
  const session = await readCookie(arrival);
  if (!session) throw new TicklessError("unauthorized", "Sign in.");
  const [open, caller] = await Promise.all([
    requireOpenSession(arrival, session),
    authenticateKeyId(arrival, session.keyId),
  ]);
  return { ...open, caller };
}

/** The tag is checked before any query, so a forged cookie cannot keep Neon awake. */
async function readCookie({ keyring, settings, request, now }: Arrival): Promise<Session | null> {
  const value = parse(request.headers.get("cookie") ?? "")[cookieName(settings)] ?? "";
  const [keyId = "", expires = "", id = "", tag = ""] = value.split(".");
  const session = { id, keyId, expires: Number(expires) };
  return session.expires > now && (await keyring.verify("session", signedText(settings, session), tag))
    ? session
    : null;
}

/** SameSite alone would let in a sibling subdomain, or another port of localhost. */
export function requireSameOrigin({ request, settings }: Arrival): void {
  const origin = request.headers.get("origin");
  if ([request.url, settings.url].some((url) => new URL(url).origin === origin)) return;
  throw new TicklessError("forbidden", "This request did not come from the dashboard, so nothing was changed.");
}

/** The root key has no row to revoke, so its sessions are bound to the key itself. */
function signedText({ apiKey }: Settings, { id, keyId, expires }: Session): string {
  return JSON.stringify([id, keyId, expires, keyId === "root" ? apiKey : null]);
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
