/** Reads that only the dashboard needs. Instants are epoch milliseconds unless a contract type says otherwise. */

import { isReadable, nextUnskipped, snoozedRun, unlessOverBudget } from "../../calendar/index.js";
import type { Content } from "../../contract/webhook.js";
import * as store from "../../store/monitoring/overview.js";
import { findUpcoming, type UpcomingRow } from "../../store/schedules/upcoming.js";
import { authorize, type Call } from "../caller.js";
import { readContent } from "../schedules/settings.js";
import { lately } from "./trouble.js";

export type ScheduleName = store.ScheduleName;
export type Upcoming = UpcomingRow;
export type Failure = store.FailureRow;
export type RecentRun = store.RecentRunRow;

export const RECENT_RUNS = 12;
const CALENDAR_CHOICES = 500;
const LISTED = 6;
const UPCOMING_READ = 50;

export async function listUpcoming(call: Call): Promise<Upcoming[]> {
  const rows = await findUpcoming(call.database, authorize(call, "schedules:read"), call.clock.now(), UPCOMING_READ);
  const sent = rows.flatMap((row) => {
    const at = call.calendarBudget.forRow(() => unlessOverBudget(() => sentAt(row))) ?? null;
    return at === null ? [] : [{ ...row, at }];
  });
  return sent.sort((a, b) => a.at - b.at).slice(0, LISTED);
}

/** A run that is to be skipped is pending until its time, and gives way to the next that will be sent. */
function sentAt({ kind, exceptions, scheduled_for, at }: Upcoming): number | null {
  if (!exceptions || kind === "retry" || kind === "other") return at;
  const snooze = snoozedRun(exceptions);
  if (kind === "snooze") return snooze;
  if (kind === "pause_end" && snooze !== null) return Math.max(snooze, at);
  if (!isReadable(exceptions.calendar)) return null;
  // A one-off whose time has passed runs when it is resumed.
  if (exceptions.calendar.kind === "once" && exceptions.calendar.at < scheduled_for) return at;
  const next = nextUnskipped(exceptions, scheduled_for - 1);
  return next && next + (at - scheduled_for);
}

export function listLatestFailures(call: Call): Promise<Failure[]> {
  return store.findLatestFailures(call.database, authorize(call, "schedules:read"), lately(call, LISTED));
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

export interface RunContent {
  /** What the run sends, if it has kept content of its own. */
  content: Content | undefined;
  /** Whether its schedule's content has been edited since it began. */
  isEditedSince: boolean;
}

export async function getRunContent(call: Call, id: string): Promise<RunContent> {
  const row = await store.findRunContent(call.database, authorize(call, "schedules:read"), id);
  return { content: readContent(row?.content ?? ""), isEditedSince: row?.is_edited_since === true };
}

export function suggestCalendars(call: Call): Promise<string[]> {
  return store.findCalendarIds(call.database, CALENDAR_CHOICES);
}
