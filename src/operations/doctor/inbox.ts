import type { Check } from "../../contract/doctor.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../../engine/invocation.js";
import { readInboxStatus } from "../../store/inbox.js";

/** Says nothing unless timers in transactions are in use. */
export async function checkInbox({ clock, database, settings }: Invocation): Promise<Check[]> {
  const name = "inbox";
  const { is_on, unread, oldest_at } = await readInboxStatus(database);
  // It is only a warning, since the entry's transaction may have been open for most of that time.
  if (oldest_at !== null && clock.now() - oldest_at > settings.nodeStaleThresholdSecs * 1000) {
    const detail = `Writes from apps' transactions wait to be applied: ${unread}, the oldest from ${iso(oldest_at)}.`;
    const fix = "Check that the tick runs, and look for inbox_failed in the log. They are kept until they are applied.";
    return [{ name, status: "warning", detail, fix }];
  }
  const detail = `Timers in transactions are on, so every tick reads the database. Unread writes: ${unread}.`;
  return is_on ? [{ name, status: "ok", detail }] : [];
}
