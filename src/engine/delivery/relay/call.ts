// This file posts one group of requests to the relay and reads their answers. protocol.ts explains the relay.
import { base64url } from "jose";
import { pick } from "../../../core/json.js";
import { type Clock, TimeoutError, withTimeout } from "../../clock.js";
import type { Invocation } from "../../invocation.js";
import { latestStartOf, SenderError, type WebhookRequest } from "../sender.js";
import { RELAY_CONTENT_TYPE, RELAY_HEADER, RELAY_PATH, type RelayEvent, signRelayCall } from "./protocol.js";
import { CALL_TIMEOUT_MS } from "./tuning.js";

export type RelayCaller = Pick<Invocation, "clock" | "directFetch" | "keyring" | "log" | "settings">;

/** A request, and the promise that its caller waits on. */
export interface Pending {
  url: string;
  request: WebhookRequest;
  resolve(response: Response): void;
  reject(error: unknown): void;
}

const BODILESS_STATUSES = [204, 205, 304];

/**
 * Resolves as soon as the relay has accepted the group, which frees the connection. Each request's own promise is
 * resolved or rejected later, when its answer comes.
 */
export async function callRelay(caller: RelayCaller, group: Pending[]): Promise<void> {
  const body = JSON.stringify(
    group.map(({ url, request }) => ({
      url,
      ...pick(request, ["method", "headers", "body", "deadline", "timeoutMs"]),
    })),
  );
  const headers = { [RELAY_HEADER]: await signRelayCall(caller, body) };
  const post = (signal: AbortSignal): Promise<Response> =>
    caller.directFetch(caller.settings.url + RELAY_PATH, { method: "POST", headers, body, redirect: "manual", signal });
  // The post is tried twice, because an idle connection can close just as it is reused. One such error must not make
  // the relay look broken.
  const response = await withTimeout(caller.clock, CALL_TIMEOUT_MS, (signal) =>
    post(signal).catch((error) => (signal.aborted ? Promise.reject(error) : post(signal))),
  );
  if (!response.ok || !response.body || response.headers.get("content-type") !== RELAY_CONTENT_TYPE) {
    await response.body?.cancel();
    throw new Error(`${RELAY_PATH} answered HTTP ${response.status}`);
  }
  for (const { request } of group) request.onStart?.();
  void readEvents(caller.clock, response.body, group);
}

async function readEvents(clock: Clock, stream: ReadableStream<Uint8Array>, group: Pending[]): Promise<void> {
  const slowBodies = new Map<number, ReadableStreamDefaultController<Uint8Array>>();
  const decoder = new TextDecoder();
  let unread = "";
  let cause: unknown;
  try {
    for await (const chunk of stream) {
      const messages = (unread + decoder.decode(chunk, { stream: true })).split("\n\n");
      unread = messages.pop() ?? "";
      for (const message of messages) {
        if (!message.startsWith("data: ")) continue;
        const event: RelayEvent = JSON.parse(message.slice(6));
        if ("isUnsent" in event) giveBack(clock, group, event.index);
        else take(event, group, slowBodies);
      }
    }
  } catch (error) {
    cause = error;
  }
  for (const body of slowBodies.values()) body.close();
  // Rejecting has no effect on the requests that already have their answer.
  const broken = new Error("the relay ended before the answer came, and the request may have arrived", { cause });
  for (const { reject } of group) reject(broken);
}

/**
 * The relay's clock may be ahead of this one. So the request is kept until it is too late here as well, or the send
 * queue would offer it again and again.
 */
function giveBack(clock: Clock, group: Pending[], index: number): void {
  const pending = group[index] as Pending;
  const error = new SenderError("the relay could not start it in time");
  // The wait must end before the request's own timeout, which would spend an attempt.
  const delayMs = Math.min(latestStartOf(pending.request) + 1 - clock.now(), (pending.request.timeoutMs ?? 0) / 2);
  if (delayMs > 0) clock.after(delayMs, () => pending.reject(error));
  else pending.reject(error);
  // The end of the stream must not reject it as one that may have arrived.
  group[index] = { ...pending, reject: () => {} };
}

function take(
  event: RelayEvent,
  group: Pending[],
  slowBodies: Map<number, ReadableStreamDefaultController<Uint8Array>>,
): void {
  const { index } = event;
  const { resolve, reject } = group[index] as Pending;
  if ("error" in event) {
    reject(event.isTimeout ? new TimeoutError(event.error) : new Error(event.error));
    return;
  }
  const bytes = base64url.decode(event.base64) as Uint8Array<ArrayBuffer>;
  const slowBody = slowBodies.get(index);
  if (slowBody) {
    slowBody.enqueue(bytes);
    slowBody.close();
    slowBodies.delete(index);
    return;
  }
  try {
    const headers = new Headers(event.headers);
    for (const name of ["content-encoding", "content-length", "transfer-encoding"]) headers.delete(name);
    if (event.isLast) headers.set("content-length", String(bytes.length));
    const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
      controller.enqueue(bytes);
      slowBodies.set(index, controller);
    };
    const body = event.isLast ? bytes : new ReadableStream({ start, cancel: () => void slowBodies.delete(index) });
    resolve(new Response(BODILESS_STATUSES.includes(event.status) ? null : body, { status: event.status, headers }));
  } catch (error) {
    // A status or a header that `Response` refuses fails this request alone.
    reject(error);
  }
}
