/**
 * Turns an alarm into a fire, in this order: store the fire, advance the schedule, set the next alarm. Tickless delivers
 * an alarm until it is answered, and each step may be repeated, so a crash between any two loses nothing.
 */
import * as workflows from "@mastra/core/workflows";
import { currentTime } from "../test-host.js";
import { type Alarm, type Alarms, alarmFor, runIdOf } from "./alarms.js";
import { type Fire, fireOf, type Stores } from "./fires.js";
import type { ScheduleRow } from "./types.js";

/** The fire that this alarm has to run, whether this delivery claimed it or an earlier one. */
export async function claimFire(stores: Stores, alarms: Alarms, alarm: Alarm): Promise<Fire | undefined> {
  const fire = alarm.run_id === undefined ? undefined : await findOrClaim(stores, alarm, alarm.run_id);
  const row = await stores.schedules.getSchedule(alarm.schedule_id);
  if (row?.status === "active") await alarms.set([alarmFor(row)]);
  return fire;
}

async function findOrClaim(stores: Stores, { schedule_id, at }: Alarm, runId: string): Promise<Fire | undefined> {
  const { schedules, fires } = stores;
  const [row, earlier] = await Promise.all([schedules.getSchedule(schedule_id), fires.read(runId)]);
  if (earlier?.kind === "manual") return earlier;

  if (row?.status === "active" && runIdOf(row.id, row.nextFireAt) === runId) {
    const fire = earlier ?? fireOf(row, runId, at, "schedule-fire");
    if (!earlier) await fires.save(fire);
    // A pause, an edit or a scheduler in another process may have come first.
    if (await advance(stores, row, runId)) return fire;
    await fires.remove(fire);
    return undefined;
  }
  if (!earlier || earlier.begunAt !== undefined || (row?.lastFireAt ?? 0) >= at) return earlier;
  // It was stored and never claimed, and the schedule has been stopped or moved since.
  await fires.remove(earlier);
  return undefined;
}

async function advance({ schedules }: Stores, row: ScheduleRow, runId: string): Promise<boolean> {
  const { id, nextFireAt: at } = row;
  // With a clock that is behind Tickless's, the next fire would be this one again.
  const now = Math.max(currentTime(), at);
  const next = nextFireOf(row, now);
  const status = next === undefined ? "completed" : undefined;
  const isClaimed = await schedules.updateScheduleNextFire(id, at, next ?? at, now, runId, status);
  if (isClaimed && status) {
    // An older storage adapter ignores the status.
    const after = await schedules.getSchedule(id);
    if (after?.status === "active" && after.nextFireAt === at) await schedules.updateSchedule(id, { status });
  }
  return isClaimed;
}

function nextFireOf({ cron, timezone, runAt, endAt }: ScheduleRow, after: number): number | undefined {
  if (runAt != null || !cron) return undefined;
  try {
    const next = workflows.computeNextFireAt(cron, { timezone, after });
    return endAt != null && next > endAt ? undefined : next;
  } catch (error) {
    if (/no future occurrence/.test(String(error))) return undefined;
    throw error;
  }
}
