import { currentTime } from "../test-host.js";
import { type Alarms, alarmFor } from "./alarms.js";
import { viewOf } from "./intercept.js";
import type { ScheduleStore, WholeMastra } from "./types.js";

export const REPAIR_HOURS = 6;

/** Makes the declared schedules match the code, and gives each fire up to the repair after next an alarm. */
export async function reconcile(mastra: WholeMastra, schedules: ScheduleStore, alarms: Alarms): Promise<void> {
  // Instances that start together race to create a row, and the losers then find it.
  let failures = await registerDeclared(mastra, schedules);
  if (failures.length > 0) failures = await registerDeclared(mastra, schedules);

  const horizon = currentTime() + 2 * REPAIR_HOURS * 3_600_000;
  const active = await schedules.listSchedules({ status: "active" });
  await alarms.set(active.filter(({ nextFireAt }) => nextFireAt <= horizon).map(alarmFor));
  if (failures.length > 0) throw failures[0];
}

/** Gives the errors of its writes, which Mastra would only log. */
async function registerDeclared(mastra: WholeMastra, schedules: ScheduleStore): Promise<unknown[]> {
  const failures: unknown[] = [];
  function note(error: unknown): never {
    failures.push(error);
    throw error;
  }
  await mastra.registerDeclarativeSchedules(
    viewOf(schedules, {
      createSchedule: (row) => schedules.createSchedule(row).catch(note),
      updateSchedule: (id, patch) => schedules.updateSchedule(id, patch).catch(note),
      deleteSchedule: (id) => schedules.deleteSchedule(id).catch(note),
    }),
  );
  return failures;
}
