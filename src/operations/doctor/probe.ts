import type { Probe } from "../../contract/doctor.js";
import { TicklessError } from "../../contract/errors.js";
import { iso } from "../../core/time.js";
import { hex, randomBytes } from "../../engine/keyring.js";
import { describeError } from "../../engine/log.js";
import { authorize, type Call } from "../caller.js";

/** It travels as any wake does: through QStash, to the public address, past the signature check, into Redis. */
export async function sendProbe(call: Call): Promise<Probe> {
  authorize(call, "admin");
  const id = hex(randomBytes(12));
  const wake = { v: 1, slot: Math.floor(call.clock.now() / 1000), probe: id } as const;
  const accepted = await call.hotWheel.publish([wake], call.clock.now()).catch((error) => {
    throw new TicklessError("misconfigured", `QStash refused the message: ${describeError(error)}`);
  });
  if (accepted.length === 0) throw new TicklessError("misconfigured", "QStash refused the message.");
  return { id, arrived_at: null };
}

export async function getProbe(call: Call, id: string): Promise<Probe> {
  authorize(call, "admin");
  return { id, arrived_at: iso(await call.warmWindow.readProbed(id)) };
}
