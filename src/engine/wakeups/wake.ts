import { TicklessError } from "../../contract/errors.js";
import { ping } from "../../store/executions/claim.js";
import { sleep } from "../clock.js";
import { drain } from "../drain/drain.js";
import type { Invocation } from "../invocation.js";
import { type Wake, wakeId } from "./hot-wheel.js";
import { Writer } from "./writer.js";

/** Past this, QStash's retry is a cheaper way to wait than a function that stays up. */
const MAX_EXTRA_WAIT_MS = 15_000;
/** With less time than this before the slot, rousing Postgres would only delay the claim. */
const ROUSE_IF_LEFT_MS = 100;
/** Well inside the writer's "too near to arm", so that every write that armed this slot has committed. */
const MAX_LEAD_MS = 100;
/** A database this near is not worth a second query. */
const MIN_LEAD_MS = 8;

/** Serves one slot. QStash's signature has been checked. */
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
  const roundTripMs = (await writer.tolerate("postgres", rouseAndMeasure(invocation, left))) ?? 0;
  // P5 allows one round trip and no more: a stop that commits after the claim cannot then answer before the second.
  const leadMs = Math.min(roundTripMs, MAX_LEAD_MS);
  if (left() > leadMs) await sleep(clock, left() - leadMs);
  const isEarly = leadMs > 0 && left() > 0;
  await drain(invocation, writer, { cause: message.helper ? "helper" : "slot", notBefore, isEarly, roundTripMs });
  return { duplicate: false };
}

/** A warm round trip to Postgres, or 0 if it is short or there was no time. The first may include a start or a handshake. */
async function rouseAndMeasure({ clock, database }: Invocation, left: () => number): Promise<number> {
  const durations: number[] = [];
  while (durations.length < 2) {
    if (left() <= ROUSE_IF_LEFT_MS) return 0;
    const began = clock.now();
    await ping(database);
    durations.push(clock.now() - began);
    if (Math.min(...durations) < MIN_LEAD_MS) return 0;
  }
  return Math.min(...durations);
}
