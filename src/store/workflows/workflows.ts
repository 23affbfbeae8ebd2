import type { BodyKind, Method, ScopeFields } from "../../contract/vocabulary.js";
import type { PolicyDefaults } from "../../contract/workflows.js";
import { isSameJson, pick } from "../../core/json.js";
import type { Database } from "../database.js";
import type { Written } from "../executions/settle.js";
import { FUNCTIONS } from "../function-set.js";
import { type Listed, listByAge, type Page } from "../pages.js";
import { at, expect, raw, type Sql, sql } from "../sql.js";

export type StoredLimit = ({ rate: number; per: string; per_secs: number } | { concurrency: number }) & {
  by?: keyof ScopeFields;
};

export interface StoredBatch {
  size: number;
  mix_tenants: boolean;
}

export interface WorkflowSettings {
  id: string;
  app: string | null;
  url: string;
  description: string | null;
  method: Method;
  body: BodyKind;
  header_names: string[];
  sealed: string;
  timeout_secs: number;
  execution_timeout_secs: number;
  max_concurrency: number | null;
  limits: StoredLimit[] | null;
  batch: StoredBatch | null;
  defaults: PolicyDefaults | null;
  paused: boolean;
}

export interface WorkflowRow extends WorkflowSettings {
  revision: number;
  created_at: number;
  updated_at: number;
}

const COLUMNS = [
  "id",
  "app",
  "url",
  "description",
  "method",
  "body",
  "header_names",
  "sealed",
  "timeout_secs",
  "execution_timeout_secs",
  "max_concurrency",
  "limits",
  "batch",
  "defaults",
  "paused",
] as const;
const SETTINGS = raw(COLUMNS.join(", "));

export function selectWorkflows(condition: Sql): Sql {
  return sql`select ${SETTINGS}, revision, tickless.ms(created_at) as created_at, tickless.ms(updated_at) as updated_at
    from tickless.workflows w where ${condition}`;
}

export async function findWorkflow(database: Database, id: string): Promise<WorkflowRow | undefined> {
  return (await database.query<WorkflowRow>(selectWorkflows(sql`id = ${id}`)))[0];
}

/** Finds the workflows that have one of the ids or addresses, oldest first. */
export function findTargets(
  database: Database,
  ids: string[],
  urls: string[],
): Promise<Pick<WorkflowRow, "id" | "url" | "app" | "body" | "defaults">[]> {
  return database.query(sql`
    select id, url, app, body, defaults from tickless.workflows
    where id = any(${ids}) or url = any(${urls}) order by created_at, id`);
}

export function listWorkflows(database: Database, page: Page): Promise<Listed<WorkflowRow>> {
  return listByAge(database, "tickless.workflows", selectWorkflows, page);
}

/** Fails as stale if an id has been taken meanwhile. */
export function insertWorkflows(now: number, workflows: WorkflowSettings[]): Sql {
  return sql`insert into tickless.workflows (${SETTINGS}, created_at, updated_at)
    select ${SETTINGS}, ${at(now)}, ${at(now)}
    from jsonb_populate_recordset(null::tickless.workflows, ${JSON.stringify(workflows)}) order by id`;
}

/** Waits for every writer of these workflows' executions, and keeps further ones out. */
export function lockWorkflows(ids: string[]): Sql {
  return sql`select 1 from tickless.workflows where id = any(${ids}) order by id for update`;
}

/** Needs `lockWorkflows` before it, and fails as stale if one of the workflows has changed since it was read. */
export function updateWorkflows(now: number, edits: { workflow: WorkflowSettings; asRead: WorkflowRow }[]): Sql {
  const rows = edits.map(({ workflow, asRead }) => ({ ...pick(workflow, COLUMNS), revision: asRead.revision }));
  return sql`with updated as (
      update tickless.workflows w set
        (${SETTINGS}) = (select ${SETTINGS} from (select edited.*) settings),
        revision = w.revision + 1, updated_at = ${at(now)}
      from jsonb_populate_recordset(null::tickless.workflows, ${JSON.stringify(rows)}) edited
      where w.id = edited.id and w.revision = edited.revision returning 1)
    ${expect(sql`(select count(*) from updated) = ${edits.length}`, "the workflow")}`;
}

/** Whether an edit may let executions start that were waiting. */
export function mayReleaseWaiting(before: WorkflowSettings | undefined, after: WorkflowSettings): boolean {
  const blockers = ["paused", "max_concurrency", "limits"] as const;
  return before !== undefined && !isSameJson(pick(before, blockers), pick(after, blockers));
}

/** Releases what a pause or a tighter limit had parked. Needs `lockWorkflows` before it. */
export function unparkWorkflows(ids: string[]): Sql {
  return sql`select ${FUNCTIONS}.release_after_edit(${ids}) as released`;
}

/** Creates or updates a workflow. The statement in `event` runs in the same transaction. */
export async function saveWorkflow(
  database: Database,
  now: number,
  workflow: WorkflowSettings,
  asRead: WorkflowRow | undefined,
  event: Sql,
): Promise<Written> {
  if (!asRead) {
    await database.batch([insertWorkflows(now, [workflow]), event]);
    return { due: [] };
  }
  const [, , unparked] = await database.batch([
    lockWorkflows([workflow.id]),
    updateWorkflows(now, [{ workflow, asRead }]),
    unparkWorkflows([workflow.id]),
    event,
  ]);
  return { due: unparked?.[0]?.released ? [now] : [] };
}

/**
 * Deletes those of the workflows that no live schedule uses, and returns their ids. Needs `lockWorkflows` before it.
 * Their parked executions become due, so that they end in the history instead of waiting for ever. `mayGo` is a further
 * condition on the workflows, aliased `w`.
 */
export function deleteUnusedWorkflows(now: number, ids: string[], mayGo: Sql = sql`true`): Sql {
  return sql`with deleted as (
      delete from tickless.workflows w where id = any(${ids}) and ${mayGo} and not exists (
        select from tickless.schedules where workflow_id = w.id and state in ('active', 'paused') and not is_alert)
      returning id
    ), released as (
      update tickless.executions set parked = null, due_at = ${at(now)}
      where workflow_id in (select id from deleted) and parked <> 'overlap')
    select id from deleted`;
}

export async function deleteWorkflowIfUnused(
  database: Database,
  now: number,
  id: string,
  event: Sql,
): Promise<boolean> {
  const [, deleted] = await database.batch([lockWorkflows([id]), deleteUnusedWorkflows(now, [id]), event]);
  return deleted?.length === 1;
}

/**
 * Whether a live schedule of the workflow has `params` that are not a string. `params` is always the first member of a
 * schedule's content, so the first characters tell without any parsing.
 */
export async function hasParamsThatAreNotText(database: Database, id: string): Promise<boolean> {
  const found = await database.query(sql`select from tickless.schedules
    where workflow_id = ${id} and state in ('active', 'paused') and not is_alert and left(content, 11) <> '{"params":"'
    limit 1`);
  return found.length > 0;
}

/** Whether an unfinished execution of the workflow has stored a step. */
export async function hasOpenSequence(database: Database, id: string): Promise<boolean> {
  const found = await database.query(sql`select from tickless.executions
    where workflow_id = ${id} and status in ('pending', 'running', 'suspended') and step_bytes is not null limit 1`);
  return found.length > 0;
}

export function findSealedUnder(
  database: Database,
  otherThanPrefix: string,
  after: string,
  count: number,
): Promise<WorkflowRow[]> {
  const condition = sql`id > ${after} and not starts_with(sealed, ${otherThanPrefix})`;
  return database.query(sql`${selectWorkflows(condition)} order by id limit ${count}`);
}

/**
 * Stores secrets that were sealed again under a new key. A workflow that has been edited since it was read is left
 * alone, or the edit's secrets would be overwritten with the old ones.
 */
export async function replaceSeals(
  database: Database,
  seals: { id: string; was: string; sealed: string }[],
): Promise<void> {
  await database.batch([
    lockWorkflows(seals.map(({ id }) => id)),
    sql`update tickless.workflows w set sealed = fresh.sealed, revision = revision + 1
      from json_to_recordset(${JSON.stringify(seals)}) fresh(id text, was text, sealed text)
      where w.id = fresh.id and w.sealed = fresh.was`,
  ]);
}
