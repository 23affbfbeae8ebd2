// An app declares its workflows and schedules in code. A sync reads what is stored, and writes the difference.
import { withWorkingDays } from "./calendars/working-days.js";
import type { Database } from "./database.js";
import { type Origin, recordWorkflowEvent, recordWorkflowRemovals } from "./events.js";
import type { Written } from "./executions/settle.js";
import { type Listed, listByAge, type Page } from "./pages.js";
import { closeEntries, rememberEntries, returnEntries, selectRemovedEntries } from "./removed-entries.js";
import { type ScheduleRow, selectSchedules } from "./schedules/read.js";
import { type ScheduleChange, type ScheduleCreation, writeSchedules } from "./schedules/write.js";
import { at, expect, type Sql, sql } from "./sql.js";
import {
  deleteUnusedWorkflows,
  insertWorkflows,
  lockWorkflows,
  mayReleaseWaiting,
  selectWorkflows,
  unparkWorkflows,
  updateWorkflows,
  type WorkflowRow,
  type WorkflowSettings,
} from "./workflows/workflows.js";

export interface AppSettings {
  id: string;
  url: string;
  deployed_at: number;
}

export interface AppRow extends AppSettings {
  /** It goes up whenever a sync changes the app's workflows or schedules. */
  revision: number;
  workflows: string[];
  schedules: string[];
  created_at: number;
  updated_at: number;
}

export interface AppState {
  app: AppRow | undefined;
  /** The app's own workflows, and any other workflow that has one of the ids asked for. */
  workflows: WorkflowRow[];
  schedules: ScheduleRow[];
  /** The entries that the app once declared under the keys asked for, as they were before their removal. */
  removed: ScheduleRow[];
}

export interface AppChanges {
  newWorkflows: WorkflowSettings[];
  changedWorkflows: { workflow: WorkflowSettings; asRead: WorkflowRow; fields: string[] }[];
  removedWorkflowIds: string[];
  creations: ScheduleCreation[];
  /** It cancels the entries that are gone. */
  changes: ScheduleChange[];
  returns: ScheduleRow[];
}

function selectApps(condition: Sql): Sql {
  return sql`select id, url, revision, tickless.ms(deployed_at) as deployed_at,
      to_json(array(select id from tickless.workflows where app = a.id order by id)) as workflows,
      to_json(array(select key from tickless.schedules where app = a.id order by key)) as schedules,
      tickless.ms(created_at) as created_at, tickless.ms(updated_at) as updated_at
    from tickless.apps a where ${condition}`;
}

export async function findApp(database: Database, id: string): Promise<AppRow | undefined> {
  return (await database.query<AppRow>(selectApps(sql`id = ${id}`)))[0];
}

export function listApps(database: Database, page: Page): Promise<Listed<AppRow>> {
  return listByAge(database, "tickless.apps", selectApps, page);
}

/**
 * The app's row is read first. If another sync commits between these statements, the revision that was read is then out
 * of date, and a write based on the mixed read fails as stale.
 */
export async function readApp(
  database: Database,
  now: number,
  id: string,
  workflowIds: string[],
  keys: string[],
): Promise<AppState> {
  const [[app], workflows, schedules, removed] = await database.batch<
    [AppRow[], WorkflowRow[], ScheduleRow[], ScheduleRow[]]
  >([
    selectApps(sql`id = ${id}`),
    selectWorkflows(sql`app = ${id} or id = any(${workflowIds})`),
    selectSchedules(now, sql`s.app = ${id}`),
    selectRemovedEntries(now, id, keys),
  ]);
  const rows = await withWorkingDays(database, [...schedules, ...removed]);
  return { app, workflows, schedules: rows.slice(0, schedules.length), removed: rows.slice(schedules.length) };
}

export function isEmpty(changes: AppChanges): boolean {
  return Object.values(changes).every((list) => list.length === 0);
}

/**
 * Writes the app's row, whose lock makes two syncs take turns. It fails as stale if the other sync changed anything or
 * came from a newer deploy. A sync that changes only the date keeps the revision, or many instances starting together
 * would make each other retry.
 */
export function saveAppRow(now: number, app: AppSettings, asRead: AppRow | undefined, changes: AppChanges): Sql {
  if (!asRead) {
    return sql`insert into tickless.apps (id, url, deployed_at, created_at, updated_at)
      values (${app.id}, ${app.url}, ${at(app.deployed_at)}, ${at(now)}, ${at(now)})`;
  }
  return sql`with saved as (
      update tickless.apps set url = ${app.url}, deployed_at = ${at(app.deployed_at)}, updated_at = ${at(now)},
        revision = revision + ${isEmpty(changes) ? 0 : 1}
      where ${isAsRead(asRead)} and tickless.ms(deployed_at) <= ${Math.max(app.deployed_at, asRead.deployed_at)}
      returning id)
    ${expect(sql`exists (select from saved)`, "the app")}`;
}

export function deleteAppRow(asRead: AppRow): Sql {
  return sql`with deleted as (delete from tickless.apps where ${isAsRead(asRead)} returning id)
    ${expect(sql`exists (select from deleted)`, "the app")}`;
}

function isAsRead({ id, revision, created_at }: AppRow): Sql {
  return sql`id = ${id} and revision = ${revision} and tickless.ms(created_at) = ${created_at}`;
}

/**
 * Writes a sync's changes in one transaction. To keep the lock order, the statements of `first` must end with the one
 * that locks the app's row. All the workflows are then locked at once, and the schedules last.
 */
export async function writeApp(
  database: Database,
  now: number,
  first: Sql[],
  workflowIdsAsRead: string[],
  { newWorkflows, changedWorkflows, removedWorkflowIds, creations, changes, returns }: AppChanges,
  origin: Origin,
): Promise<Written> {
  const removedIds = changes.filter(({ action }) => action === "cancel").map(({ id }) => id);
  const returnedIds = returns.map(({ id }) => id);
  const before = [
    ...first,
    lockWorkflows(workflowIdsAsRead),
    insertWorkflows(now, newWorkflows),
    recordWorkflowEvent(
      now,
      newWorkflows.map(({ id }) => id),
      "create",
      origin,
    ),
    updateWorkflows(now, changedWorkflows),
    ...recordWorkflowUpdates(now, changedWorkflows, origin),
    sql`select 1 from tickless.schedules where id = any(${[...returnedIds, ...changes.map(({ id }) => id)]}::bigint[])
      order by id for no key update`,
    rememberEntries(removedIds),
    ...(returnedIds.length > 0 ? returnEntries(now, returnedIds, origin) : []),
  ];
  // While its app exists, a paused workflow may come back, and must then still be paused.
  const mayGo = sql`not (w.paused and exists (select from tickless.apps where id = w.app))`;
  const after = [
    closeEntries(now, removedIds),
    unparkWorkflows(changedWorkflows.map(({ workflow }) => workflow.id)),
    deleteUnusedWorkflows(now, removedWorkflowIds, mayGo),
    recordWorkflowRemovals(now, removedWorkflowIds, origin),
    // A removed workflow that stays is managed through the API from now on.
    sql`update tickless.workflows set app = null, revision = revision + 1, updated_at = ${at(now)}
      where id = any(${removedWorkflowIds})`,
    recordWorkflowEvent(now, removedWorkflowIds, "update", origin, ["app"]),
  ];
  const { due } = await writeSchedules(database, now, { before, creations, changes, after, origin });
  const mayRelease = changedWorkflows.some((change) => mayReleaseWaiting(change.asRead, change.workflow));
  const pauseEnds = returns.flatMap(({ paused_until }) => paused_until ?? []).filter((end) => end > now);
  return { due: [...due, ...pauseEnds, ...(mayRelease ? [now] : [])] };
}

/** Workflows in which the same fields changed share a statement, since a deploy often changes them all alike. */
function recordWorkflowUpdates(now: number, changed: AppChanges["changedWorkflows"], origin: Origin): Sql[] {
  return [...new Set(changed.map(({ fields }) => fields.join()))].map((names) => {
    const ids = changed.filter(({ fields }) => fields.join() === names).map(({ workflow }) => workflow.id);
    return recordWorkflowEvent(now, ids, "update", origin, names.split(","));
  });
}
