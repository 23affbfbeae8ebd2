import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";

/**
 * Applies one page of what apps have written in their own transactions, and returns how many entries that was. A
 * failure must not end the drain. The entries stay, and the next tick finds them.
 */
export async function readInboxPage({ inbox, log }: Invocation, maxEntries: number): Promise<number> {
  try {
    return await inbox.readPage(maxEntries);
  } catch (error) {
    log({ level: "error", event: "inbox_failed", error: describeError(error) });
    return 0;
  }
}
