import { TicklessError } from "../../contract/errors.js";
import { ping } from "../../store/executions/claim.js";
import { sleep } from "../clock.js";
import { drain } from "../drain/drain.js";
import type { Invocation } from "../invocation.js";
import { type Wake, wakeId } from "./hot-wheel.js";
import { Writer } from "./writer.js";

/**
 * A wake that is more than this too early is refused: QStash's retry is a cheaper way to wait than a running function.
 */
const MAX_EXTRA_WAIT_MS = 15_000;
/** With less time than this before the slot, warming up Postgres would only delay the claim. */
const WARM_UP_IF_LEFT_MS = 100;
/**
 * The first claim is sent at most this long before its slot. That must be well under the writer's `TOO_NEAR_MS`, or the
 * claim could miss a write that counts on this wake.
 */
const MAX_LEAD_MS = 100;
/** With a round trip shorter than this, claiming early gains too little to be worth a second query to measure it. */
const MIN_LEAD_MS = 8;

/** Serves one slot. The caller must have checked QStash's signature. */
export async function wake(invocation: Invocation, message: Wake): Promise<{ duplicate: boolean }> {
  const { clock, settings, warmWindow } = invocation;
  if (message.probe) {
    await warmWindow.markProbed(message.probe, clock.now());
    return { duplicate: false };
  }
  const notBefore = message.helper ? clock.now() : message.slot * 1000;
  const left = (): number => notBefore - clock.now();
  if (left() > settings.wakeLeadSecs * 1000 + MAX_EXTRA_WAIT_MS) {
    throw new TicklessError("too_early", "This wake came long before its slot. Send it again later.");
  }

  const writer = new Writer(invocation);
  if ((await writer.tolerate("redis", warmWindow.lockWake(wakeId(message)))) === false) return { duplicate: true };
  await writer.touch();
  const roundTripMs = (await writer.tolerate("postgres", warmUpAndMeasure(invocation, left))) ?? 0;
  // The claim is sent at most one round trip early. Any earlier, and a pause that committed just after the claim could
  // answer before the second, and its schedule would still fire (P5).
  const leadMs = Math.min(roundTripMs, MAX_LEAD_MS);
  if (left() > leadMs) await sleep(clock, left() - leadMs);
  const isEarly = leadMs > 0 && left() > 0;
  await drain(invocation, writer, { cause: message.helper ? "helper" : "slot", notBefore, isEarly, roundTripMs });
  return { duplicate: false };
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
