import type { Check } from "../../contract/doctor.js";
import { tryRelay } from "../../engine/delivery/relay/trial.js";
import type { Invocation } from "../../engine/invocation.js";
import { describeError } from "../../engine/log.js";

/** A warning at worst, since webhooks go out without the relay too. */
export async function checkRelay(invocation: Invocation): Promise<Check[]> {
  const { connections, width } = invocation.settings.budget;
  if (width <= connections) return [];
  const name = "relay";
  try {
    const { sent, atOnce } = await tryRelay(invocation);
    if (atOnce === sent) return [{ name, status: "ok", detail: `It held ${sent} slow requests open at once.` }];
    const detail = `It held only ${atOnce} of ${sent} slow requests open at once, so webhooks may queue and time out.`;
    const fix = "Run this again, in case the Worker was cold. If it stays so, set TICKLESS_RELAY to off.";
    return [{ name, status: "warning", detail, fix }];
  } catch (error) {
    const detail = `The Worker cannot call its own address (${describeError(error)}), so an invocation has only ${connections} webhooks in flight.`;
    const fix =
      "Keep the compatibility flag global_fetch_strictly_public, and let /engine/ pass Access and Bot Fight Mode. Or set TICKLESS_RELAY to off.";
    return [{ name, status: "warning", detail, fix }];
  }
}
