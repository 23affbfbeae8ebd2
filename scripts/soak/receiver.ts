import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import type { Delivery } from "../../src/contract/webhook.js";
import { listenForRequests } from "../../src/local/loopback.js";
import type { Books } from "./books.js";

export const CAP = 3;
const FAILING_SHARE = 0.02;

/** What a schedule's params tell the receiver. */
export interface Params {
  answerMs?: number;
  /** Requests that name the same group must not be in flight more than `most` at a time. */
  limit?: { group: string; most: number };
}

/** Verifies and records every webhook, and fails a few. */
export async function startReceiver(books: Books, secret: string): Promise<{ url: string; close(): Promise<void> }> {
  const verifier = new Webhook(secret);
  const inFlight = new Map<string, number>();

  async function work({ answerMs = 0, limit = { group: "", most: Infinity } }: Params): Promise<void> {
    const count = (inFlight.get(limit.group) ?? 0) + 1;
    inFlight.set(limit.group, count);
    if (count > limit.most) books.violations.push(`${count} requests of ${limit.group} were in flight at once`);
    await sleep(answerMs);
    inFlight.set(limit.group, (inFlight.get(limit.group) ?? 0) - 1);
  }

  const listener = await listenForRequests();
  listener.serve(async (request) => {
    const at = Date.now();
    const id = request.headers.get("webhook-id") ?? "";
    const body = await request.text();
    let data: Delivery & { params: Params };
    try {
      ({ data } = verifier.verify(body, Object.fromEntries(request.headers)) as { data: typeof data });
    } catch {
      books.violations.push(`${id} had a wrong signature`);
      return new Response(null, { status: 401 });
    }
    const accepted = Math.random() >= FAILING_SHARE;
    const scheduledFor = Date.parse(data.scheduled_for);
    books.arrivals.push({
      id,
      scheduleId: data.schedule_id,
      scheduledFor,
      isManual: data.trigger === "manual",
      at,
      accepted,
    });
    await work(data.params);
    return new Response(null, { status: accepted ? 204 : 500 });
  });
  return listener;
}
