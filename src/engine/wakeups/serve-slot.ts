import { ping } from "../../store/executions/claim.js";
import { sleep } from "../clock.js";
import { type DrainStart, drain } from "../drain/drain.js";
import type { Invocation } from "../invocation.js";
import { tolerate } from "../log.js";

/** With less time than this before the slot, warming up Postgres would only delay the claim. */
const WARM_UP_IF_LEFT_MS = 100;
/**
 * The first claim is sent at most this long before its slot. That must be well under `TOO_NEAR_MS`, or the
 * claim could miss a write that counts on this wake.
 */
export const MAX_LEAD_MS = 100;
/** With a round trip shorter than this, claiming early gains too little to be worth a second query to measure it. */
const MIN_LEAD_MS = 8;

/** What a wake does in any arrangement: it warms up Postgres, waits until `notBefore`, and drains. */
export async function serveSlot(invocation: Invocation, cause: DrainStart["cause"], notBefore: number): Promise<void> {
  const { clock, log, wakeups } = invocation;
  const left = (): number => notBefore - clock.now();
  await wakeups.beforeWrite();
  const roundTripMs = (await tolerate(log, "postgres", warmUpAndMeasure(invocation, left))) ?? 0;
  // The claim is sent at most one round trip early. A pause that commits just after the claim does not stop that run
  // (P5), and with this lead it answers before the second only if the round trip has become shorter since it was measured.
  const leadMs = Math.min(roundTripMs, MAX_LEAD_MS);
  if (left() > leadMs) await sleep(clock, left() - leadMs);
  const isEarly = leadMs > 0 && left() > 0;
  await drain(invocation, { cause, notBefore, isEarly, roundTripMs });
}

/**
 * Wakes Postgres and returns the time of a round trip, or 0 if that is short or there was no time to measure it. It
 * takes two queries, because the first may include a cold start or a handshake.
 */
async function warmUpAndMeasure({ clock, database }: Invocation, left: () => number): Promise<number> {
  const durations: number[] = [];
  while (durations.length < 2) {
    if (left() <= WARM_UP_IF_LEFT_MS) return 0;
    const began = clock.now();
    await ping(database);
    durations.push(clock.now() - began);
    if (Math.min(...durations) < MIN_LEAD_MS) return 0;
  }
  return Math.min(...durations);
}
