import type { Hmac, Sign } from "../hmac.js";
import { randomBytes } from "../keyring.js";

/** What a workflow stores encrypted. */
export interface Credentials {
  secret: string;
  /** Earlier secrets also sign each webhook until their time is up, so that consumers can change over without a gap. */
  retiring: { secret: string; until: number }[];
  headers: Record<string, string>;
}

const PREFIX = "whsec_";

export function newWebhookSecret(): string {
  return PREFIX + btoa(String.fromCharCode(...randomBytes(32)));
}

export function signersOf(credentials: Credentials, now: number, hmac: Hmac): Promise<Sign[]> {
  const valid = [credentials, ...credentials.retiring.filter(({ until }) => until > now)];
  return Promise.all(
    valid.map(({ secret }) => hmac(Uint8Array.from(atob(secret.slice(PREFIX.length)), (c) => c.charCodeAt(0)))),
  );
}

/** The `webhook-signature` header of Standard Webhooks. */
export async function signWebhook(signers: Sign[], id: string, timestamp: string, body: string): Promise<string> {
  const signatures = await Promise.all(signers.map((sign) => sign(`${id}.${timestamp}.${body}`)));
  return signatures.map((signature) => `v1,${btoa(String.fromCharCode(...signature))}`).join(" ");
}
