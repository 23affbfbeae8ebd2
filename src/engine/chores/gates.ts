import { tendGates } from "../../store/executions/gates.js";
import type { Invocation } from "../invocation.js";
import { writeAndWake } from "../wakeups/write.js";

export async function tendGatesAndWake({ clock, database, wakeups }: Invocation): Promise<void> {
  const now = clock.now();
  // Other writers call `beforeWrite` before every commit. This one calls it only if a gate became due, or each sweep
  // would cause another and Postgres would never sleep (P6).
  if (await tendGates(database, now)) await writeAndWake(wakeups, async () => ({ due: [now] }));
}
