/**
 * Turns an alarm into a fire, in this order: store the fire, advance the schedule, set the next alarms. Tickless delivers
 * an alarm until it is answered, and each step may be repeated, so a crash between any two loses nothing.
 */
import { iso } from "../../core/time.js";
import { currentTime } from "../test-host.js";
import { type Alarm, type Alarms, alarmFor, runIdOf } from "./alarms.js";
import { nextFireOf } from "./fire-times.js";
import { type Fire, fireOf, type Stores } from "./fires.js";
import type { ScheduleRow, ScheduleStore } from "./types.js";

/** The fire that this alarm has to run, whether this delivery claimed it or an earlier one. */
export async function claimFire(stores: Stores, alarms: Alarms, alarm: Alarm): Promise<Fire | undefined> {
  const fire = alarm.run_id === undefined ? undefined : await findOrClaim(stores, alarms, alarm, alarm.run_id);
  const row = await stores.schedules.getSchedule(alarm.schedule_id);
  if (row?.status === "active") await keepGoing(stores, alarms, [row]);
  return fire;
}

/** Gives these schedules the alarms that they lack, and moves them past a due fire whose alarm was withdrawn. */
export async function keepGoing(stores: Stores, alarms: Alarms, rows: ScheduleRow[]): Promise<void> {
  for (const row of await alarms.cover(rows)) {
    const { id, nextFireAt: at, lastFireAt = at, lastRunId = runIdOf(id, at) } = row;
    if (at > currentTime()) continue;
    await dropWithdrawn(stores, row);
    await advance(stores.schedules, row, nextFireOf(row, at), { lastFireAt, lastRunId });
  }
}

async function findOrClaim(stores: Stores, alarms: Alarms, alarm: Alarm, runId: string): Promise<Fire | undefined> {
  const { schedules, fires } = stores;
  const { schedule_id, at } = alarm;
  const [row, earlier] = await Promise.all([schedules.getSchedule(schedule_id), fires.read(runId)]);
  if (earlier?.kind === "manual") return earlier;

  if (row?.status === "active" && runIdOf(row.id, at) === runId && isUnclaimed(row, at)) {
    const fire = earlier ?? fireOf(row, runId, at, "schedule-fire");
    if (!earlier) await fires.save(fire);
    if (await claim(stores, alarms, row, fire)) return fire;
    // A pause, an edit, the alarm of a neighbouring fire or a scheduler in another process has come first.
    const after = await schedules.getSchedule(schedule_id);
    if (after && after.nextFireAt !== row.nextFireAt && after.lastRunId !== runId) {
      return findOrClaim(stores, alarms, alarm, runId);
    }
    await fires.remove(fire);
    return undefined;
  }
  if (!earlier || earlier.begunAt !== undefined) return earlier;
  const isClaimed = (row?.lastFireAt ?? 0) >= at && !(earlier.isOvertaken && row?.status === "paused");
  if (isClaimed) return earlier;
  // It was stored and never claimed, and the schedule has been stopped or moved since.
  await fires.remove(earlier);
  return undefined;
}

/** Whether `at` is the schedule's next fire, or one after it. */
function isUnclaimed(row: ScheduleRow, at: number): boolean {
  return row.nextFireAt === at || (row.nextFireAt < at && nextFireOf(row, at - 1) === at);
}

async function claim(stores: Stores, alarms: Alarms, row: ScheduleRow, { at, runId }: Fire): Promise<boolean> {
  // With a clock that is behind Tickless's, the next fire would be this one again.
  const now = Math.max(currentTime(), at);
  const overtakes = row.nextFireAt < at;
  if (overtakes) await overtake(stores, alarms, row);
  if (!(await advance(stores.schedules, row, nextFireOf(row, now), { lastFireAt: now, lastRunId: runId })))
    return false;
  try {
    if (overtakes) await recordMissed(stores, alarms, row, row.nextFireAt, at - 1);
    await recordMissed(stores, alarms, row, at, now);
  } catch (error) {
    // Failing the delivery would make this fire late too.
    console.error("Tickless: missed fires could not be recorded.", error);
  }
  return true;
}

/**
 * Deals with the schedule's next fire, when the alarm of a later one has come first. Unless its own alarm was withdrawn,
 * the fire is stored, so that it runs when that alarm gets through.
 */
async function overtake(stores: Stores, alarms: Alarms, row: ScheduleRow): Promise<void> {
  if ((await alarms.ensure([alarmFor(row)])).size > 0) return dropWithdrawn(stores, row);
  const runId = runIdOf(row.id, row.nextFireAt);
  if (await stores.fires.read(runId)) return;
  await stores.fires.save({ ...fireOf(row, runId, row.nextFireAt, "schedule-fire"), isOvertaken: true });
}

async function dropWithdrawn({ fires }: Stores, { id, nextFireAt: at }: ScheduleRow): Promise<void> {
  await fires.remove({ runId: runIdOf(id, at) });
  await fires.recordUnfired(id, at, currentTime(), "Its alarm was skipped or cancelled in Tickless.");
}

/** Enters the fires in (after, until] as one line in Mastra's history, and as one in Tickless's. */
async function recordMissed(
  { fires }: Stores,
  alarms: Alarms,
  row: ScheduleRow,
  after: number,
  until: number,
): Promise<void> {
  const first = nextFireOf(row, after);
  if (first === undefined || first > until) return;
  const reason = `Missed every fire from ${iso(first)} until ${iso(until)}.`;
  await fires.recordUnfired(row.id, first, currentTime(), reason);
  await alarms.recordMissed({ schedule_id: row.id, at: first, missed_until: until });
}

/** Moves the schedule on to `next`, or completes it. It does nothing if the schedule has moved since it was read. */
async function advance(
  schedules: ScheduleStore,
  { id, nextFireAt: at }: ScheduleRow,
  next: number | undefined,
  { lastFireAt, lastRunId }: Required<Pick<ScheduleRow, "lastFireAt" | "lastRunId">>,
): Promise<boolean> {
  const status = next === undefined ? "completed" : undefined;
  const isClaimed = await schedules.updateScheduleNextFire(id, at, next ?? at, lastFireAt, lastRunId, status);
  if (isClaimed && status) {
    // An older storage adapter ignores the status.
    const after = await schedules.getSchedule(id);
    if (after?.status === "active" && after.nextFireAt === at) await schedules.updateSchedule(id, { status });
  }
  return isClaimed;
}
