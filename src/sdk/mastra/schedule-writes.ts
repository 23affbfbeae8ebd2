/** Gives each write to Mastra's schedules its alarm. The alarm comes first, so that no crash leaves a fire without one. */
import { currentTime } from "../test-host.js";
import { type Alarms, firstAlarmsOf } from "./alarms.js";
import { intercept } from "./intercept.js";
import type { ScheduleRow, ScheduleStore } from "./types.js";

/** An alarm nearer than this might be delivered before the write has committed, and find nothing due. */
const WRITE_TIME_MS = 15_000;

export function setAlarmsOnWrites(store: ScheduleStore, alarms: Alarms): void {
  async function withAlarm(wanted: ScheduleRow, write: () => Promise<ScheduleRow>): Promise<ScheduleRow> {
    const { id, nextFireAt } = wanted;
    const writtenBy = currentTime() + WRITE_TIME_MS;
    await alarms.set(nextFireAt > writtenBy ? firstAlarmsOf(wanted) : [{ schedule_id: id, at: writtenBy }]);
    const row = await write();
    if (nextFireAt <= Math.max(writtenBy, currentTime())) {
      // The write stands, and the alarm above makes up for these.
      await alarms.set(firstAlarmsOf(wanted)).catch((error) => console.error("Tickless: a fire will be late.", error));
    }
    return row;
  }

  /** An adapter from before these fields drops them. The schedule would then never fire, or never end. */
  async function requireStored(id: string, { runAt, endAt }: Partial<ScheduleRow>): Promise<void> {
    if (runAt === undefined && endAt === undefined) return;
    const stored = await store.getSchedule(id);
    if (!stored || (stored.runAt ?? stored.endAt) !== undefined) return;
    throw new Error(`Mastra's storage adapter does not keep runAt or endAt, which ${id} has. Upgrade the adapter.`);
  }

  intercept(store, "createSchedule", (create) => async (row) => {
    const created = await (row.status === "active" ? withAlarm(row, () => create(row)) : create(row));
    await requireStored(row.id, row).catch(async (error) => {
      await store.deleteSchedule(row.id);
      throw error;
    });
    return created;
  });

  intercept(store, "updateSchedule", (update) => async (id, patch) => {
    const needsAlarm = patch.status ? patch.status === "active" : patch.nextFireAt !== undefined;
    const stored = needsAlarm && (await store.getSchedule(id));
    const updated = await (stored
      ? withAlarm({ ...stored, ...patch, nextFireAt: patch.nextFireAt ?? stored.nextFireAt }, () => update(id, patch))
      : update(id, patch));
    await requireStored(id, patch);
    return updated;
  });
}
