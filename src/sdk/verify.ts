import type { WebhookEvent } from "../contract/webhook.js";
import { parseJson } from "./transport.js";

/** A request that must not be acted on. `status` is the answer to give. */
export class WebhookError extends Error {
  override readonly name = "WebhookError";
  readonly status: 400 | 401 | 413;

  constructor(status: WebhookError["status"], message: string) {
    super(message);
    this.status = status;
  }
}

const TOLERANCE_SECS = 300;
/** The largest batch, and four times the most content that a schedule can hold. */
const MAX_BODY_BYTES = 1024 * 1024;

/**
 * Checks a request per Standard Webhooks, and gives its body: the envelope, or for a workflow without one the params
 * (nothing for GET). Any of several secrets may have signed it. Throws a `WebhookError` otherwise.
 */
export async function verifyWebhook<Body = WebhookEvent>(
  request: Request,
  secret: string | string[] | undefined,
): Promise<Body> {
  const keys = await Promise.all(readSecrets(secret).map(importKey));
  const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map((name) =>
    request.headers.get(`webhook-${name}`),
  );
  if (!id || !timestamp || !signatures) {
    throw new WebhookError(
      401,
      "The request is not signed: it needs webhook-id, webhook-timestamp and webhook-signature.",
    );
  }
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECS)) {
    throw new WebhookError(
      401,
      "webhook-timestamp is over 5 minutes from this host's time: a replay, or a wrong clock.",
    );
  }
  const body = await readBody(request);
  const signed = await new Blob([`${id}.${timestamp}.`, body]).arrayBuffer();
  // Tickless signs with at most four secrets.
  const offered = Array.from(signatures.matchAll(/v1,([A-Za-z0-9+/]{43}=)/g), ([, text = ""]) => decode(text)).slice(
    0,
    8,
  );
  const checks = keys.flatMap((key) =>
    offered.map((signature) => crypto.subtle.verify("HMAC", key, signature, signed)),
  );
  if (!(await Promise.all(checks)).includes(true)) {
    throw new WebhookError(401, "The signature does not match. Check that the secret here is the workflow's.");
  }
  const text = await body.text();
  const json = parseJson(text);
  if (json === undefined && text !== "") throw new WebhookError(400, "The body is not JSON.");
  return json as Body;
}

/** A variable may hold several, with commas or spaces between them. */
export function readSecrets(given: string | string[] | undefined): string[] {
  const secrets = [given ?? []].flat().flatMap((text) => text?.match(/[^\s,]+/g) ?? []);
  const isWellFormed = (secret: string): boolean => /^whsec_[A-Za-z0-9+/]{32,}={0,2}$/.test(secret);
  if (secrets.length > 0 && secrets.every(isWellFormed)) return secrets;
  const fault = secrets.length > 0 ? "is not whsec_ and then base64" : "is missing";
  const remedy = "Use the workflow's, or for an app make one: echo whsec_$(openssl rand -base64 32)";
  throw new TypeError(`secret (TICKLESS_WEBHOOK_SECRET): ${fault}. ${remedy}`);
}

function importKey(secret: string): Promise<CryptoKey> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  return crypto.subtle.importKey("raw", decode(secret.slice("whsec_".length)), algorithm, false, ["verify"]);
}

function decode(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

/** Anyone can send it, so reading stops at the limit. */
async function readBody(request: Request): Promise<Blob> {
  if (request.bodyUsed)
    throw new TypeError("The request's body has been read already. Verify it before any body parser.");
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new WebhookError(413, "The body is over 1 MiB, which no delivery is.");
    chunks.push(chunk);
  }
  return new Blob(chunks);
}
