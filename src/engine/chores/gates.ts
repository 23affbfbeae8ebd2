import { tendGates } from "../../store/executions/gates.js";
import type { Invocation } from "../invocation.js";
import { writeAndWake } from "../wakeups/write.js";

export async function lookAfterGates({ clock, database, wakeups }: Invocation): Promise<void> {
  const now = clock.now();
  // Unlike other writers, this one touches only if something became due, or Postgres would never sleep (P6).
  if (await tendGates(database, now)) await writeAndWake(wakeups, async () => ({ due: [now] }));
}
