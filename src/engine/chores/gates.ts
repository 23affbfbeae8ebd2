import { tendGates } from "../../store/executions/gates.js";
import type { Invocation } from "../invocation.js";
import type { Writer } from "../wakeups/writer.js";

export async function lookAfterGates({ clock, database }: Invocation, writer: Writer): Promise<void> {
  const now = clock.now();
  // Unlike other writers, this one touches only if something became due, or Postgres would never sleep (P6).
  if (await tendGates(database, now)) await writer.write(async () => ({ due: [now] }));
}
