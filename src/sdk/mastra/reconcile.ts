import type { SyncResult } from "../../contract/apps.js";
import { currentTime } from "../test-host.js";
import type { Alarms } from "./alarms.js";
import { keepGoing } from "./claim.js";
import { HORIZON_MS } from "./fire-times.js";
import type { Stores } from "./fires.js";
import { viewOf } from "./intercept.js";
import type { ScheduleRow, ScheduleStore, WholeMastra } from "./types.js";

/** Mastra starts the ids of declared schedules with these: a workflow's, and a file-based agent's. */
const DECLARED_ID = /^(wf|fsa)_/;

type Change = "created" | "updated" | "deleted";

/**
 * Makes the declared schedules match the code, and gives each fire inside the horizon an alarm. It answers with Mastra's
 * ids. A dry run writes nothing.
 */
export async function reconcile(
  mastra: WholeMastra,
  stores: Stores,
  alarms: Alarms,
  dryRun: boolean,
): Promise<SyncResult> {
  const changes = new Map<string, Change>();
  // Instances that start together race to create a row, and the losers then find it.
  let failures = await registerDeclared(mastra, stores.schedules, changes, dryRun);
  if (failures.length > 0) failures = await registerDeclared(mastra, stores.schedules, changes, dryRun);

  const rows = await stores.schedules.listSchedules();
  const horizon = currentTime() + HORIZON_MS;
  const near = rows.filter(({ status, nextFireAt }) => status === "active" && nextFireAt <= horizon);
  if (!dryRun) await keepGoing(stores, alarms, near);
  if (failures.length > 0) throw failures[0];

  const unchanged = rows.map(({ id }) => id).filter((id) => DECLARED_ID.test(id) && !changes.has(id));
  const result: SyncResult = { created: [], updated: [], deleted: [], unchanged };
  for (const [id, change] of changes) result[change].push(id);
  return result;
}

/** Notes each write in `changes`, and gives the errors of those that failed, which Mastra would only log. */
async function registerDeclared(
  mastra: WholeMastra,
  schedules: ScheduleStore,
  changes: Map<string, Change>,
  dryRun: boolean,
): Promise<unknown[]> {
  const failures: unknown[] = [];
  async function write<Answer>(
    id: string,
    change: Change,
    apply: () => Promise<Answer>,
    pretended: Answer,
  ): Promise<Answer> {
    try {
      const answer = dryRun ? pretended : await apply();
      changes.set(id, change);
      return answer;
    } catch (error) {
      failures.push(error);
      throw error;
    }
  }
  await mastra.registerDeclarativeSchedules(
    viewOf(schedules, {
      createSchedule: (row) => write(row.id, "created", () => schedules.createSchedule(row), row),
      updateSchedule: (id, patch) =>
        write(id, "updated", () => schedules.updateSchedule(id, patch), { id, ...patch } as ScheduleRow),
      deleteSchedule: (id) => write(id, "deleted", () => schedules.deleteSchedule(id), undefined),
    }),
  );
  return failures;
}
