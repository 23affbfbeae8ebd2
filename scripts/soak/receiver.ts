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
  const inFlight = new Set<{ name: string; group: string }>();

  async function work(name: string, { answerMs = 0, limit = { group: "", most: Infinity } }: Params): Promise<void> {
    const entry = { name, group: limit.group };
    inFlight.add(entry);
    const together = limit.group ? [...inFlight].filter(({ group }) => group === limit.group) : [];
    if (together.length > limit.most) {
      books.violations.push(`${limit.group} had in flight at once: ${together.map((each) => each.name).join(", ")}`);
    }
    await sleep(answerMs);
    inFlight.delete(entry);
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
    // A request that is older than its timeout shows a machine too busy for the test, rather than a broken limit.
    const ageSecs = Math.floor(at / 1000) - Number(request.headers.get("webhook-timestamp"));
    await work(`attempt ${data.attempt} of ${id}, signed ${ageSecs} s ago`, data.params);
    return new Response(null, { status: accepted ? 204 : 500 });
  });
  return listener;
}
