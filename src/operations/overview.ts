/** Reads that only the dashboard needs. Instants are epoch milliseconds unless a contract type says otherwise. */
import type { Trouble as TroubleRow } from "../store/outcomes.js";
import * as store from "../store/overview.js";
import { authorize, type Call } from "./caller.js";
import { firstHour } from "./metrics.js";

export type ScheduleName = store.ScheduleName;
export type Upcoming = store.UpcomingRow;
export type Failure = store.FailureRow;
export type RecentRun = store.RecentRunRow;
export type Trouble = TroubleRow;

export const RECENT_RUNS = 12;
const LISTED = 6;
const TROUBLED_WORKFLOWS = 1000;

export function listUpcoming(call: Call): Promise<Upcoming[]> {
  return store.findUpcoming(call.database, authorize(call, "schedules:read"), call.clock.now(), LISTED);
}

export function listLatestFailures(call: Call): Promise<Failure[]> {
  return store.findLatestFailures(call.database, authorize(call, "schedules:read"), lately(call, LISTED));
}

/** The worst first. */
export function listTrouble(call: Call, workflow_id?: string): Promise<Trouble[]> {
  const scope = authorize(call, "schedules:read");
  return store.findTrouble(call.database, scope, { workflow_id }, lately(call, TROUBLED_WORKFLOWS));
}

/** The hours of the metrics, so that lists agree with the charts. */
function lately({ clock }: Call, count: number): store.Lately {
  const now = clock.now();
  return { since: firstHour(now), now, count };
}

export async function listRecentRuns(call: Call, scheduleIds: number[]): Promise<RecentRun[]> {
  const scope = authorize(call, "schedules:read");
  if (scheduleIds.length === 0) return [];
  return store.findRecentRuns(call.database, scope, call.clock.now(), scheduleIds, RECENT_RUNS);
}

export async function nameSchedules(call: Call, ids: number[]): Promise<ScheduleName[]> {
  const scope = authorize(call, "schedules:read");
  return ids.length === 0 ? [] : store.findScheduleNames(call.database, scope, ids);
}
