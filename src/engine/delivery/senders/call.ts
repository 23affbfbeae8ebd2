// This file posts one group of requests to a sender object and reads their answers. protocol.ts explains sender objects.
import { base64url } from "jose";
import { pick } from "../../../core/json.js";
import { type Clock, TimeoutError, withTimeout } from "../../clock.js";
import { type ObjectNamespace, postToObject } from "../../durable-objects.js";
import { latestStartOf, SenderError, type WebhookRequest } from "../sender.js";
import { type GroupEvent, SEND_PATH } from "./protocol.js";
import { CALL_TIMEOUT_MS } from "./tuning.js";

/** A request, and the promise that its caller waits on. */
export interface Pending {
  url: string;
  request: WebhookRequest;
  resolve(response: Response): void;
  reject(error: unknown): void;
}

/** The last part of an answer's body. */
interface BodyEnd {
  bytes: Uint8Array;
  isCut?: boolean;
}

/** The answers whose bodies are still to end, by index. */
type SlowBodies = Map<number, (end: BodyEnd) => void>;

const BODILESS_STATUSES = [204, 205, 304];

/**
 * Resolves as soon as the object has accepted the group, which frees the connection. If it throws, any of the requests
 * may have been sent. So it is never repeated.
 */
export async function postGroup(
  clock: Clock,
  namespace: ObjectNamespace,
  id: unknown,
  group: Pending[],
): Promise<ReadableStream<Uint8Array>> {
  const body = JSON.stringify(
    group.map(({ url, request }) => ({
      url,
      ...pick(request, ["method", "headers", "body", "deadline", "timeoutMs", "answerBytes"]),
    })),
  );
  // Waiting past a deadline would leave too little of the lease to record the attempt.
  const timeLeft = group.map(({ request }) => (request.deadline ?? Infinity) - clock.now());
  const response = await withTimeout(clock, Math.min(CALL_TIMEOUT_MS, ...timeLeft), (signal) =>
    postToObject({ namespace, id }, SEND_PATH, body, signal),
  );
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`the object answered HTTP ${response.status}`);
}

/** Shows that an object can be reached, by an empty group, so that a failure leaves no request in doubt. */
export async function greet(clock: Clock, namespace: ObjectNamespace, id: unknown): Promise<void> {
  await (await postGroup(clock, namespace, id, [])).cancel();
}

/** Resolves or rejects each request's promise as its answer comes. Throws if the stream ends before all have one. */
export async function readEvents(clock: Clock, stream: ReadableStream<Uint8Array>, group: Pending[]): Promise<void> {
  const slowBodies: SlowBodies = new Map();
  const answered = new Set<number>();
  const decoder = new TextDecoder();
  let unread = "";
  try {
    for await (const chunk of stream) {
      const lines = (unread + decoder.decode(chunk, { stream: true })).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines.filter(Boolean)) {
        const event: GroupEvent = JSON.parse(line);
        answered.add(event.index);
        if ("isUnsent" in event) giveBack(clock, group, event.index);
        else take(event, group, slowBodies);
      }
    }
  } finally {
    for (const end of slowBodies.values()) end({ bytes: new Uint8Array(), isCut: true });
  }
  if (answered.size < group.length) throw new Error("its answers ended early");
}

/**
 * The object's clock may be ahead of this one. So the request is kept until it is too late here as well, or the send
 * queue would offer it again and again.
 */
function giveBack(clock: Clock, group: Pending[], index: number): void {
  const pending = group[index] as Pending;
  const error = new SenderError("the sender object could not start it in time");
  // The wait must end before the request's own timeout, which would spend an attempt.
  const delayMs = Math.min(latestStartOf(pending.request) + 1 - clock.now(), (pending.request.timeoutMs ?? 0) / 2);
  if (delayMs > 0) clock.after(delayMs, () => pending.reject(error));
  else pending.reject(error);
  // A failure of the stream must not reject it as one that may have arrived.
  group[index] = { ...pending, reject: () => {} };
}

function take(event: GroupEvent, group: Pending[], slowBodies: SlowBodies): void {
  const { index } = event;
  const { resolve, reject } = group[index] as Pending;
  if ("error" in event) {
    reject(event.isTimeout ? new TimeoutError(event.error) : new Error(event.error));
    return;
  }
  const bytes = base64url.decode(event.base64) as Uint8Array<ArrayBuffer>;
  const { isLast, isCut } = event;
  const endSlowBody = slowBodies.get(index);
  if (endSlowBody) {
    endSlowBody({ bytes, isCut });
    slowBodies.delete(index);
    return;
  }
  try {
    const headers = new Headers(event.headers);
    for (const name of ["content-encoding", "content-length", "transfer-encoding"]) headers.delete(name);
    const isWhole = isLast && !isCut;
    if (isWhole) headers.set("content-length", String(bytes.length));
    const end = isLast ? { bytes: new Uint8Array(), isCut } : new Promise<BodyEnd>((end) => slowBodies.set(index, end));
    const body = isWhole ? bytes : streamOf(bytes, end);
    resolve(new Response(BODILESS_STATUSES.includes(event.status) ? null : body, { status: event.status, headers }));
  } catch (error) {
    // A status or a header that `Response` refuses fails this request alone.
    reject(error);
  }
}

/** A body that was cut ends in an error, as it would on a direct connection. Otherwise it would pass for a whole one. */
function streamOf(start: Uint8Array, end: BodyEnd | Promise<BodyEnd>): ReadableStream<Uint8Array> {
  async function* read(): AsyncGenerator<Uint8Array> {
    yield start;
    const { bytes, isCut } = await end;
    yield bytes;
    if (isCut) throw new Error("the answer's body was cut short");
  }
  const parts = read();
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await parts.next();
    if (done) controller.close();
    else controller.enqueue(value);
  }
  // An error discards what a stream has queued, so this one reads nothing ahead.
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
