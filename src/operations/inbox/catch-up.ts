import { type Database, guarded, StaleReadError } from "../../store/database.js";
import { type AwaitedEntries, expectNoneUnread } from "../../store/inbox.js";
import type { Call } from "../caller.js";

/**
 * Runs a read once the awaited entries of the inbox have been applied. Otherwise a request would overtake a transaction
 * that committed before it. The check travels with the read, so an empty inbox costs no round trip.
 */
export async function afterInbox<Result>(
  call: Call,
  awaited: AwaitedEntries,
  read: (database: Database) => Promise<Result>,
): Promise<Result> {
  if (call.inboxWriter) return read(call.database);
  try {
    return await read(guarded(call.database, [expectNoneUnread(awaited)]));
  } catch (error) {
    if (!(error instanceof StaleReadError)) throw error;
    await call.inbox.catchUp(awaited);
    return read(call.database);
  }
}
