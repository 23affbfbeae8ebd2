import type { Written } from "../../store/executions/settle.js";
import type { Wakeups } from "./wakeups.js";

/** Every write that can make something due goes through here. Only the commit can fail it. */
export async function writeAndWake<T extends Written>(wakeups: Wakeups, commit: () => Promise<T>): Promise<T> {
  await wakeups.beforeWrite();
  const written = await commit();
  await wakeups.wakeAt(written.due);
  return written;
}
