/**
 * A Worker may wait for the headers of only six requests at once. To have more in flight it posts groups of six to its
 * own address. That invocation answers at once, makes the requests on connections of its own, and streams back what
 * comes of them.
 */
import { TicklessError } from "../../../contract/errors.js";
import type { Invocation } from "../../invocation.js";
import { sha256 } from "../../keyring.js";
import { SIGNATURE_LIFETIME_MS } from "./tuning.js";

export const RELAY_PATH = "/engine/relay";
export const RELAY_HEADER = "tickless-relay";
/** The answers are sent as an event stream, because compression would hold any other type back until its end. */
export const RELAY_CONTENT_TYPE = "text/event-stream";

export interface RelayedRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
  /**
   * When the drain gives up on the request. The relay must abort it then too, or it could overlap its own retry or
   * exceed a concurrency limit.
   */
  deadline: number;
  /** How long the consumer has from the start. Without it, the consumer has until the deadline. */
  timeoutMs?: number;
}

/** `index` is the request's position in its group. An answer whose body is slow comes in two events. */
export type RelayEvent = { index: number } & (
  | { error: string; isUnsent?: true; isTimeout?: boolean }
  | { status: number; headers: [string, string][]; base64: string; isLast: boolean }
);

type Signer = Pick<Invocation, "clock" | "keyring">;

/** Returns the header that makes the relay's route accept this one body, for a few seconds. */
export async function signRelayCall({ clock, keyring }: Signer, body: string): Promise<string> {
  const claims = `${Math.round(clock.now() + SIGNATURE_LIFETIME_MS)}.${await sha256(body)}`;
  return `${claims}.${await keyring.tag("relay", claims)}`;
}

/** Checks the signature before it reads the body, so that a stranger cannot make the Worker read a large one. */
export async function readRelayBody(
  { clock, keyring }: Signer,
  signature: string,
  readBody: () => Promise<string>,
): Promise<string> {
  const [expiry = "", digest, tag = ""] = signature.split(".");
  const isValid = (await keyring.verify("relay", `${expiry}.${digest}`, tag)) && Number(expiry) >= clock.now();
  const body = isValid ? await readBody() : null;
  if (body !== null && (await sha256(body)) === digest) return body;
  throw new TicklessError(
    "unauthorized",
    "Only the engine calls this route, and its signature is wrong or has expired.",
  );
}
