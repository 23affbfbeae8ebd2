import type { RequestBudget } from "../calendar/stepping.js";
import type { Database } from "../store/database.js";
import type { AwaitedEntries } from "../store/inbox.js";
import type { Meter } from "./budget.js";
import type { Clock } from "./clock.js";
import type { Sender } from "./delivery/sender.js";
import type { Keyring } from "./keyring.js";
import type { Log } from "./log.js";
import type { Settings } from "./settings.js";
import type { Wakeups } from "./wakeups/wakeups.js";

/** Applies what apps have written in their own transactions. It uses the operations, so the wiring provides it. */
export interface InboxReader {
  /** Applies the oldest entries, unless another drain is reading. Returns how many it dealt with. */
  readPage(maxEntries: number): Promise<number>;
  /** Applies all of these entries that have committed by now. */
  catchUp(awaited: AwaitedEntries): Promise<void>;
}

/** All that one request or tick works with. Workers forbid sharing I/O between requests, so each gets its own. */
export interface Invocation {
  settings: Settings;
  clock: Clock;
  /** The time in `webhook-timestamp`, which a consumer compares with its own. */
  signatureTime: () => number;
  random: () => number;
  log: Log;
  keyring: Keyring;
  meter: Meter;
  calendarBudget: RequestBudget;
  database: Database;
  wakeups: Wakeups;
  inbox: InboxReader;
  /** Aborts when the host shuts down. A drain then claims no more, and hands back what it has not started. */
  stopSignal?: AbortSignal;
  /** Sends webhooks, and nothing else. */
  fetch: Sender["fetch"];
  width: Sender["width"];
}
