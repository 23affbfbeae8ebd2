import * as workflows from "@mastra/core/workflows";
import type { ScheduleRow } from "./types.js";

export const REPAIR_HOURS = 6;
/** A fire that is further away than this can wait for a later repair to give it an alarm. */
export const HORIZON_MS = 2 * REPAIR_HOURS * 3_600_000;

export function nextFireOf({ cron, timezone, runAt, endAt }: ScheduleRow, after: number): number | undefined {
  if (runAt != null || !cron) return undefined;
  try {
    const next = workflows.computeNextFireAt(cron, { timezone, after });
    return endAt != null && next > endAt ? undefined : next;
  } catch (error) {
    if (/no future occurrence/.test(String(error))) return undefined;
    throw error;
  }
}

/** The time of the schedule's first fire after both `at` and now, if that is inside the horizon. */
export function followingFireOf(row: ScheduleRow, at: number, now: number): number | undefined {
  try {
    const next = nextFireOf(row, Math.max(at, now));
    return next !== undefined && next <= now + HORIZON_MS ? next : undefined;
  } catch {
    // A cron that cannot be read fails its own delivery, and must not keep other schedules from getting alarms.
    return undefined;
  }
}
