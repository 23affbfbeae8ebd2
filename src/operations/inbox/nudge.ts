import { authorize, type Call } from "../caller.js";

/**
 * The SDK nudges from inside the transaction, as it cannot know when that commits. A wake comes up to a second after
 * each of these delays, so a commit within three seconds of the nudge is noticed within two.
 */
const LOOK_AFTER_MS = [1000, 3000];

/** Has the engine look at the inbox soon. It needs no query. */
export async function nudgeInbox(call: Call): Promise<void> {
  authorize(call, "schedules:write");
  const now = call.clock.now();
  await call.wakeups.beforeWrite();
  await call.wakeups.wakeAt(LOOK_AFTER_MS.map((delay) => now + delay));
}
