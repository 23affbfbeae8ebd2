import { hmac, hmacKey, randomBytes } from "../keyring.js";

/** What a workflow stores encrypted. */
export interface Credentials {
  secret: string;
  /** Earlier secrets, which sign too until their time is up. */
  retiring: { secret: string; until: number }[];
  headers: Record<string, string>;
}

const PREFIX = "whsec_";

export function newWebhookSecret(): string {
  return PREFIX + btoa(String.fromCharCode(...randomBytes(32)));
}

export function signingKeys(credentials: Credentials, now: number): Promise<CryptoKey[]> {
  const signers = [credentials, ...credentials.retiring.filter(({ until }) => until > now)];
  return Promise.all(
    signers.map(({ secret }) => hmacKey(Uint8Array.from(atob(secret.slice(PREFIX.length)), (c) => c.charCodeAt(0)))),
  );
}

/** The `webhook-signature` header of Standard Webhooks. */
export async function signWebhook(keys: CryptoKey[], id: string, timestamp: string, body: string): Promise<string> {
  const signatures = await Promise.all(keys.map((key) => hmac(key, `${id}.${timestamp}.${body}`)));
  return signatures.map((signature) => `v1,${btoa(String.fromCharCode(...signature))}`).join(" ");
}
