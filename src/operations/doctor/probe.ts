import type { Probe } from "../../contract/doctor.js";
import { iso } from "../../core/time.js";
import { hex, randomBytes } from "../../engine/keyring.js";
import { authorize, type Call } from "../caller.js";

export async function sendProbe(call: Call): Promise<Probe> {
  authorize(call, "admin");
  const id = hex(randomBytes(12));
  await call.wakeups.monitor.sendProbe(id);
  return { id, arrived_at: null };
}

export async function getProbe(call: Call, id: string): Promise<Probe> {
  authorize(call, "admin");
  return { id, arrived_at: iso(await call.wakeups.monitor.readProbe(id)) };
}
