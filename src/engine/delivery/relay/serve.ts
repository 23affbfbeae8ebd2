// This file is the relay's own side: it makes the requests of one group. protocol.ts explains the relay.
import { base64url } from "jose";
import { LIMITS } from "../../../contract/limits.js";
import { checkDestination } from "../../../core/destination.js";
import { TimeoutError, withTimeout } from "../../clock.js";
import type { Invocation } from "../../invocation.js";
import { describeError } from "../../log.js";
import { isKnownToFit } from "../answer.js";
import { latestStartOf } from "../sender.js";
import { RELAY_CONTENT_TYPE, type RelayEvent, type RelayedRequest } from "./protocol.js";
import { KEEP_ALIVE_MS, WAIT_FOR_BODY_MS } from "./tuning.js";

const encoder = new TextEncoder();

export function serveRelay(invocation: Invocation, requests: RelayedRequest[]): Response {
  let isOpen = true;
  let cancelKeepAlive = (): void => {};
  const stream = new ReadableStream<Uint8Array>({
    start(controller): void {
      const write = (text: string): void => void (isOpen && controller.enqueue(encoder.encode(`${text}\n\n`)));
      // The first keep-alive goes out at once, because Cloudflare may hold back the headers until the body has a byte.
      const keepAlive = (): void => {
        write(":");
        cancelKeepAlive = invocation.clock.after(KEEP_ALIVE_MS, keepAlive);
      };
      keepAlive();
      const emit = (event: RelayEvent): void => write(`data: ${JSON.stringify(event)}`);
      void Promise.all(requests.map((request, index) => forward(invocation, request, index, emit))).then(() => {
        cancelKeepAlive();
        if (isOpen) controller.close();
        isOpen = false;
      });
    },
    cancel(): void {
      isOpen = false;
    },
  });
  return new Response(stream, { headers: { "content-type": RELAY_CONTENT_TYPE, "cache-control": "no-store" } });
}

async function forward(
  { clock, directFetch, settings }: Invocation,
  { url, deadline, timeoutMs, ...request }: RelayedRequest,
  index: number,
  emit: (event: RelayEvent) => void,
): Promise<void> {
  const chunks: Uint8Array[] = [];
  let response: Response | undefined;
  let cancelEarlyEvent = (): void => {};
  function emitAnswer({ status, headers }: Response, isLast: boolean): void {
    const base64 = base64url.encode(concat(chunks.splice(0)));
    emit({ index, status, headers: [...headers], base64, isLast });
  }
  try {
    // The doctor's trial calls the deployment's own engine routes, so those are allowed even on a private host.
    if (!url.startsWith(`${settings.url}/engine/`)) checkDestination(url, settings.allowedPrivateHosts);
    if (clock.now() > latestStartOf({ deadline, timeoutMs })) {
      return emit({ index, error: "its time was up before it could be sent", isUnsent: true });
    }
    // The relay keeps the time itself, because the drain's abort signal does not reach this invocation.
    await withTimeout(clock, timeoutMs ?? deadline - clock.now(), async (signal) => {
      const answer = await directFetch(url, { ...request, redirect: "manual", signal });
      response = answer;
      cancelEarlyEvent = clock.after(WAIT_FOR_BODY_MS, () => emitAnswer(answer, false));
      if (isKnownToFit(answer.headers)) return void chunks.push(new Uint8Array(await answer.arrayBuffer()));
      let bytesLeft: number = LIMITS.resultBytes;
      for await (const chunk of answer.body ?? []) {
        chunks.push(chunk.subarray(0, bytesLeft));
        bytesLeft -= chunk.length;
        if (bytesLeft <= 0) break;
      }
    });
  } catch (error) {
    if (!response) emit({ index, error: describeError(error), isTimeout: error instanceof TimeoutError });
  }
  cancelEarlyEvent();
  if (response) emitAnswer(response, true);
}

function concat(chunks: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  chunks.reduce((offset, chunk) => {
    bytes.set(chunk, offset);
    return offset + chunk.length;
  }, 0);
  return bytes;
}
