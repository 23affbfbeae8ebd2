import { TicklessError } from "../../../contract/errors.js";
import type { Invocation } from "../../invocation.js";
import { tolerate } from "../../log.js";
import { serveSlot } from "../serve-slot.js";
import { type Wake, wakeId } from "./hot-wheel.js";
import type { WarmWindow } from "./warm-window.js";

/**
 * A wake that is more than this too early is refused: QStash's retry is a cheaper way to wait than a running function.
 */
const MAX_EXTRA_WAIT_MS = 15_000;

/** Serves one slot. The caller must have checked QStash's signature. */
export async function wake(
  invocation: Invocation,
  warmWindow: WarmWindow,
  message: Wake,
): Promise<{ duplicate: boolean }> {
  const { clock, log, settings } = invocation;
  if (message.probe) {
    await warmWindow.markProbed(message.probe, clock.now());
    return { duplicate: false };
  }
  const notBefore = message.helper ? clock.now() : message.slot * 1000;
  if (notBefore - clock.now() > settings.wakeLeadSecs * 1000 + MAX_EXTRA_WAIT_MS) {
    throw new TicklessError("too_early", "This wake came long before its slot. Send it again later.");
  }

  if ((await tolerate(log, "redis", warmWindow.lockWake(wakeId(message)))) === false) return { duplicate: true };
  await serveSlot(invocation, message.helper ? "helper" : "slot", notBefore);
  return { duplicate: false };
}

export function readWake(body: string): Wake {
  try {
    const message = JSON.parse(body) as Wake;
    if (message.v === 1 && Number.isSafeInteger(message.slot)) return message;
  } catch {
    // Refused below, like any other body that is not ours.
  }
  throw new TicklessError("invalid_input", "is not a wake that this release knows.", "body");
}
