import { quote, TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { type Clock, withTimeout } from "../engine/clock.js";

const DISCARD_BYTES = 4 * LIMITS.requestBytes;
const DISCARD_FOR_MS = 3000;

export function bearerToken(request: Request): string | undefined {
  return /^Bearer\s+(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

/** The standard has a header that is not valid ignored. */
export function readTraceparent(request: Request): string | undefined {
  return /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/.exec(
    request.headers.get("traceparent") ?? "",
  )?.[0];
}

/** Stops reading at the limit, whatever Content-Length says. */
export async function readText(request: Request, maxBytes: number = LIMITS.requestBytes): Promise<string> {
  const tooLarge = (): TicklessError =>
    new TicklessError("too_large", `is over ${maxBytes.toLocaleString("en")} bytes. Send less in one request.`, "body");
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  if (!(await readUpTo(request, maxBytes, (chunk) => chunks.push(chunk)))) throw tooLarge();
  const bytes = await new Blob(chunks).arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new TicklessError("invalid_json", "is not UTF-8. Save or send it as UTF-8.", "body");
  }
}

/** Returns whether the body ended within the limit. */
async function readUpTo(
  request: Request,
  maxBytes: number,
  take: (chunk: Uint8Array<ArrayBuffer>) => void,
): Promise<boolean> {
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxBytes) return false;
    take(chunk);
  }
  return true;
}

/** A runtime that answers in the middle of an upload resets the connection, and the sender never sees the refusal. */
export async function discardUnread(request: Request, clock: Clock): Promise<void> {
  if (!request.body || request.body.locked) return;
  await withTimeout(clock, DISCARD_FOR_MS, () => readUpTo(request, DISCARD_BYTES, () => {})).catch(() => {});
}

/** Forms send an empty value for "any". An empty id, tag or `at` is refused instead: it would widen the call. */
export function readQuery(request: Request): Record<string, string> {
  const query = new Map<string, string>();
  for (const [name, value] of new URL(request.url).searchParams) {
    if (query.has(name)) throw new TicklessError("invalid_input", "is given twice. Give it once.", quote(name));
    if (value.trim() !== "" || name.endsWith("_id") || name === "tag" || name === "at") query.set(name, value);
  }
  return Object.fromEntries(query);
}
