/** The quota of the caller's key, as it bounds the runs that the key asks for: manual runs, backfills and retries. */

import { TicklessError } from "../../contract/errors.js";
import { iso } from "../../core/time.js";
import * as store from "../../store/schedules/quota.js";
import type { Sql } from "../../store/sql.js";
import type { Call } from "../caller.js";

/** How many more runs the key may ask for now. It is never 0, because that is refused. */
export async function roomForRuns(call: Call): Promise<number> {
  const { quota, scope } = call.caller;
  if (quota.max_schedules === null) return Infinity;
  const open = await store.countRequestedRuns(call.database, scope, quota.max_schedules);
  if (open < quota.max_schedules) return quota.max_schedules - open;
  throw tooManyRuns(call, "no more", "Wait for some to end, or cancel them.");
}

/** Refuses to add more open runs than fit. Returns the statements that keep it so when requests race. */
export async function guardRunCount(call: Call, added: number, counted?: number): Promise<Sql[]> {
  const { quota, scope } = call.caller;
  if (quota.max_schedules === null || added === 0) return [];
  const room = counted ?? (await roomForRuns(call));
  if (added > room) throw tooManyRuns(call, `${room} more`, `This asks for ${added}. Ask for fewer at a time.`);
  return store.expectRequestedRunsAtMost(scope, quota.max_schedules - added);
}

/** The same for `min_interval_secs`, which also spaces out the key's triggers, backfills and snoozed runs of one schedule. */
export async function guardRunInterval(
  call: Call,
  scheduleId: number,
  runAt: number = call.clock.now(),
): Promise<Sql[]> {
  const { quota, scope, keyId } = call.caller;
  if (quota.min_interval_secs === null) return [];
  const intervalMs = quota.min_interval_secs * 1000;
  const recent = { scheduleId, keyId, after: runAt - intervalMs };
  const last = await store.findLastRequest(call.database, recent);
  if (last === null) return store.expectNoRequest(scope, recent);
  const reason = `This key had a run of the schedule at ${iso(last)}. Under its quota, min_interval_secs (${quota.min_interval_secs}), its next may be no sooner than ${iso(last + intervalMs)}.`;
  throw new TicklessError("quota_exceeded", reason);
}

function tooManyRuns({ caller }: Call, room: string, remedy: string): TicklessError {
  const reason = `This key's quota, max_schedules (${caller.quota.max_schedules}), also bounds the manual runs, backfills and retries that are open at once, and has room for ${room}. ${remedy}`;
  return new TicklessError("quota_exceeded", reason);
}
