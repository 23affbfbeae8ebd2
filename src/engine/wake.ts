import { TicklessError } from "../contract/errors.js";
import { rouse } from "../store/claim.js";
import { sleep } from "./clock.js";
import { drain } from "./drain.js";
import { type Wake, wakeId } from "./hot-wheel.js";
import type { Invocation } from "./invocation.js";
import { Writer } from "./writer.js";

/** Past this, QStash's retry is a cheaper way to wait than a function that stays up. */
const MAX_EXTRA_WAIT_MS = 15_000;
/** With less time than this before the slot, rousing Postgres would only delay the claim. */
const ROUSE_IF_LEFT_MS = 100;

/** Serves one slot. QStash's signature has been checked. */
export async function wake(invocation: Invocation, message: Wake): Promise<{ duplicate: boolean }> {
  const { clock, database, settings, warmWindow } = invocation;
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
  if (left() > ROUSE_IF_LEFT_MS) await writer.tolerate("postgres", rouse(database));
  if (left() > 0) await sleep(clock, left());
  await drain(invocation, writer, { cause: message.helper ? "helper" : "slot", notBefore });
  return { duplicate: false };
}
