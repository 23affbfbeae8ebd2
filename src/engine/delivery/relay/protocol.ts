/**
 * A Worker may wait for the headers of only six requests at once. To have more in flight it posts groups of six to its
 * own address. That invocation answers at once, makes the requests on connections of its own, and streams back what
 * comes of them.
 */
import { TicklessError } from "../../../contract/errors.js";
import type { Invocation } from "../../invocation.js";
import { sha256 } from "../../keyring.js";

export const RELAY_PATH = "/engine/relay";
export const RELAY_HEADER = "tickless-relay";
/** Compression holds other types back until the end. */
export const RELAY_CONTENT_TYPE = "text/event-stream";
export const GROUP_SIZE = 6;
export const MAX_GROUP_BYTES = 8 * 1024 * 1024;
/** A group that arrives later is refused, so that none starts after its caller has given up, or outlives its leases. */
export const PASS_LIFETIME_MS = 4000;

export interface RelayedRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
  /** When its caller gives up, and may free its place or try again. */
  deadline: number;
}

/** `index` is the request's place in its group. An answer whose body is slow comes in two events. */
export type RelayEvent = { index: number } & (
  | { error: string }
  | { status: number; headers: [string, string][]; base64: string; isLast: boolean }
);

type Signer = Pick<Invocation, "clock" | "keyring">;

/** The header that lets one body through the door, for a few seconds. */
export async function makePass({ clock, keyring }: Signer, body: string): Promise<string> {
  const claims = `${Math.round(clock.now() + PASS_LIFETIME_MS)}.${await sha256(body)}`;
  return `${claims}.${await keyring.tag("relay", claims)}`;
}

/** Reads the body only for a caller that has a pass. */
export async function readWithPass(
  { clock, keyring }: Signer,
  pass: string,
  readBody: () => Promise<string>,
): Promise<string> {
  const [expiry = "", digest, tag = ""] = pass.split(".");
  const isValid = (await keyring.verify("relay", `${expiry}.${digest}`, tag)) && Number(expiry) >= clock.now();
  const body = isValid ? await readBody() : null;
  if (body !== null && (await sha256(body)) === digest) return body;
  throw new TicklessError("unauthorized", "Only the engine calls this route, and its pass is wrong or has expired.");
}
