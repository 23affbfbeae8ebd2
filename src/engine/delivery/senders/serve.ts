// This file is a sender object's own side: it makes the requests of one group. protocol.ts explains sender objects.
import { base64url } from "jose";
import { LIMITS } from "../../../contract/limits.js";
import { type Clock, TimeoutError, withTimeout } from "../../clock.js";
import { describeError } from "../../log.js";
import { isKnownToFit } from "../answer.js";
import { finalResponse } from "../interim.js";
import { latestStartOf, type Sender } from "../sender.js";
import type { GroupEvent, GroupRequest } from "./protocol.js";
import { KEEP_ALIVE_MS, WAIT_FOR_BODY_MS } from "./tuning.js";

/** An object needs no settings, because the drain has checked each destination and signed each request. */
export interface SenderHost {
  clock: Clock;
  fetch: Sender["fetch"];
}

const encoder = new TextEncoder();

export async function serveGroup(host: SenderHost, call: Request): Promise<Response> {
  const requests: GroupRequest[] = await call.json();
  let isOpen = true;
  let cancelKeepAlive = (): void => {};
  const stream = new ReadableStream<Uint8Array>({
    start(controller): void {
      const write = (text: string): void => void (isOpen && controller.enqueue(encoder.encode(`${text}\n`)));
      // The first keep-alive goes out at once, because Cloudflare may hold back the headers until the body has a byte.
      const keepAlive = (): void => {
        write("");
        cancelKeepAlive = host.clock.after(KEEP_ALIVE_MS, keepAlive);
      };
      keepAlive();
      const emit = (event: GroupEvent): void => write(JSON.stringify(event));
      void Promise.all(requests.map((request, index) => forward(host, request, index, emit))).then(() => {
        cancelKeepAlive();
        if (isOpen) controller.close();
        isOpen = false;
      });
    },
    cancel(): void {
      isOpen = false;
    },
  });
  return new Response(stream);
}

async function forward(
  { clock, fetch }: SenderHost,
  { url, deadline, timeoutMs, answerBytes = LIMITS.resultBytes, ...request }: GroupRequest,
  index: number,
  emit: (event: GroupEvent) => void,
): Promise<void> {
  const chunks: Uint8Array[] = [];
  let response: Response | undefined;
  let isCut = false;
  let cancelEarlyEvent = (): void => {};
  function emitAnswer({ status, headers }: Response, isLast: boolean): void {
    const base64 = base64url.encode(concat(chunks.splice(0)));
    emit({ index, status, headers: [...headers], base64, isLast, isCut });
  }
  try {
    if (clock.now() > latestStartOf({ deadline, timeoutMs })) {
      return emit({ index, error: "its time was up before it could be sent", isUnsent: true });
    }
    // The object keeps the time itself, because the drain's abort signal does not reach it.
    await withTimeout(clock, timeoutMs, async (signal) => {
      const answer = await finalResponse(await fetch(url, { ...request, redirect: "manual", signal }));
      response = answer;
      cancelEarlyEvent = clock.after(WAIT_FOR_BODY_MS, () => emitAnswer(answer, false));
      if (isKnownToFit(answer.headers, answerBytes))
        return void chunks.push(new Uint8Array(await answer.arrayBuffer()));
      let bytesLeft = answerBytes;
      for await (const chunk of answer.body ?? []) {
        chunks.push(chunk.subarray(0, bytesLeft));
        bytesLeft -= chunk.length;
        isCut = bytesLeft < 0;
        if (isCut) break;
      }
    });
  } catch (error) {
    isCut = true;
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
