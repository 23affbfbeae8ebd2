import { LIMITS } from "../../contract/limits.js";
import { isDeeperThan, storable } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import { withTimeoutFromStart } from "../clock.js";
import type { Invocation } from "../invocation.js";
import { finalResponse } from "./interim.js";
import { latestStartOf, type WebhookRequest } from "./sender.js";

/** What a consumer answered. All of it is untrusted. */
export interface Answer {
  status: number;
  headers: Headers;
  text: string;
  /** Whether `text` is the whole body. */
  isComplete: boolean;
}

/**
 * Sends a request and reads the answer. It throws if no status line comes in time. A body that is then too slow, broken
 * or too large is only cut short, because for a single execution the status has already decided the outcome.
 */
export async function exchange(
  invocation: Invocation,
  url: string,
  request: WebhookRequest,
  timeoutMs: number,
): Promise<Answer> {
  const received: { answer?: Answer } = {};
  invocation.meter.spend();
  try {
    return await withTimeoutFromStart(invocation.clock, timeoutMs, async (signal, start) => {
      // The drain may hear late that a sender object has started the request. The timeout then counts from the latest
      // start that was allowed, or the request could outlast its lease.
      const onStart = (): void => start(Math.max(invocation.clock.now() - latestStartOf(request), 0));
      const response = await finalResponse(await invocation.fetch(url, { ...request, signal, onStart }));
      received.answer = { status: response.status, headers: response.headers, text: "", isComplete: false };
      const { answerBytes = LIMITS.resultBytes } = request;
      const { answer } = received;
      if (isKnownToFit(response.headers, answerBytes))
        answer.text = decode(await response.arrayBuffer(), answer.headers);
      else if (response.body && !(await readBody(response.body, answerBytes, answer, signal))) return answer;
      return { ...answer, isComplete: true };
    });
  } catch (error) {
    if (!received.answer) throw error;
    return { ...received.answer };
  }
}

/** Making a decoder costs more CPU time than decoding a short answer, so whole bodies in UTF-8 share this one. */
const utf8 = new TextDecoder();

function decode(body: ArrayBuffer, headers: Headers): string {
  const charset = charsetOf(headers);
  return (charset === "utf-8" ? utf8 : decoderFor(charset)).decode(body);
}

function charsetOf(headers: Headers): string {
  return /;\s*charset="?([\w-]+)/i.exec(headers.get("content-type") ?? "")?.[1]?.toLowerCase() ?? "utf-8";
}

function decoderFor(charset: string): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    // A charset that does not exist must not fail the run.
    return new TextDecoder();
  }
}

/**
 * Whether the headers promise a body that is small enough to read whole. That is worth knowing on Workers, where
 * reading a stream costs as much CPU time as sending the request.
 */
export function isKnownToFit(headers: Headers, maxBytes: number): boolean {
  const length = Number(headers.get("content-length") ?? Number.NaN);
  return length <= maxBytes && !headers.has("content-encoding") && !headers.has("transfer-encoding");
}

/** Adds the body to the answer's text as it comes, and returns whether that was all of it. */
async function readBody(
  body: ReadableStream<Uint8Array>,
  maxBytes: number,
  answer: Answer,
  signal: AbortSignal,
): Promise<boolean> {
  const decoder = decoderFor(charsetOf(answer.headers));
  const reader = body.getReader();
  for (let bytesLeft = maxBytes; bytesLeft >= 0 && !signal.aborted; ) {
    const { done, value } = await reader.read();
    if (done) return true;
    answer.text += decoder.decode(value.subarray(0, bytesLeft), { stream: true });
    bytesLeft -= value.length;
  }
  await reader.cancel();
  return false;
}

/** The body as JSON text for the `result`: its value if it is JSON, or else the text as a string. */
export function resultOf(text: string): string | undefined {
  if (text === "") return undefined;
  // Text that cannot be JSON is not parsed, because throwing an error for each plain answer costs CPU time.
  if (!/^\s*([[{"\d-]|true|false|null)/.test(text)) return JSON.stringify(storable(text));
  try {
    const value = parseKeepingDigits(text);
    if (!isDeeperThan(value, LIMITS.contentDepth)) return /\\u/.test(text) ? JSON.stringify(value, mendText) : text;
  } catch {
    // Plain text is a result too.
  }
  return JSON.stringify(storable(text));
}

function mendText(_key: string, value: unknown): unknown {
  return typeof value === "string" ? storable(value) : value;
}
