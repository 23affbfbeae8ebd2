/** Works out what makes an app's stored workflows and schedules match its declaration. */
import type { DeclaredSchedule, DeclaredWorkflow, SyncApp, SyncResult } from "../contract/apps.js";
import { quote, TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { isSameJson } from "../core/json.js";
import type { Credentials } from "../engine/credentials.js";
import type { Invocation } from "../engine/invocation.js";
import type { AppChanges, AppState } from "../store/apps.js";
import type { WorkflowRow } from "../store/workflows.js";
import { planCreation, planEdit } from "./schedule-plans.js";
import { settingsFrom } from "./schedule-settings.js";
import { planWorkflow } from "./workflow-settings.js";

interface Entry {
  workflowId: string;
  fields: DeclaredSchedule;
  /** Its place in the request. */
  path: string;
}

/** The declared schedules by key. */
export function entriesOf(workflows: DeclaredWorkflow[]): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  const ids = new Set<string>();
  for (const [index, { id, schedule }] of workflows.entries()) {
    if (ids.has(id)) throw refusal(`${quote(id)} is declared twice. Keep one.`, `workflows[${index}].id`);
    ids.add(id);
    for (const [place, fields] of (schedule ?? []).entries()) {
      const path = `workflows[${index}].schedule[${place}]`;
      if (!fields.id && schedule?.length !== 1) {
        throw refusal("is required when a workflow has several entries. Name each one.", `${path}.id`);
      }
      const key = fields.id ? `wf_${id}__${fields.id}` : `wf_${id}`;
      const rival = entries.get(key);
      if (rival) throw refusal(`gives the key ${quote(key)}, as ${rival.path} does. Rename one.`, `${path}.id`);
      entries.set(key, { workflowId: id, fields, path });
    }
  }
  if (entries.size <= LIMITS.batchSize) return entries;
  throw refusal(`have ${entries.size} schedules. Declare at most ${LIMITS.batchSize} in one app.`, "workflows");
}

export async function planWorkflows(
  invocation: Invocation,
  app: string,
  { url, secret, workflows }: SyncApp,
  state: AppState,
): Promise<Omit<AppChanges, "creations" | "changes">> {
  const stored = new Map(state.workflows.map((row) => [row.id, row]));
  const newWorkflows: AppChanges["newWorkflows"] = [];
  const changedWorkflows: AppChanges["changedWorkflows"] = [];
  for (const [index, declared] of workflows.entries()) {
    const current = stored.get(declared.id);
    stored.delete(declared.id);
    try {
      // What cannot be opened, after a lost master secret, counts as different and is written anew.
      const known = current && (await invocation.keyring.open<Credentials>(current.id, current.sealed).catch(() => {}));
      if (current) requireOwnership(current, app, known?.secret === secret);
      const plan = await planWorkflow(invocation, declared.id, { ...declared, url, secret }, current, "replace");
      const workflow = { ...plan.workflow, app };
      if (!current) newWorkflows.push(workflow);
      else if (
        !isSameJson([known?.secret, known?.headers], [secret, plan.credentials.headers]) ||
        !isSameJson(current, { ...current, ...workflow, sealed: current.sealed })
      ) {
        changedWorkflows.push({ workflow, revision: current.revision });
      }
    } catch (error) {
      throw located(error, `workflows[${index}]`);
    }
  }
  return { newWorkflows, changedWorkflows, removedWorkflowIds: [...stored.keys()] };
}

/** Sharing the app's secret marks a workflow as one that the app once declared, or that was handed to it on purpose. */
function requireOwnership({ id, app: owner }: WorkflowRow, app: string, sharesSecret: boolean): void {
  if (owner === app || (owner === null && sharesSecret)) return;
  const reason = owner
    ? `belongs to the app ${quote(owner)}. Choose another id, or remove it from that app first.`
    : "was made through the API. Choose another id, or hand it over: set its secret to this app's with PATCH /workflows/:id.";
  throw new TicklessError("conflict", `${quote(id)} ${reason}`, "id");
}

export function planSchedules(
  { settings }: Invocation,
  now: number,
  app: string,
  entries: Map<string, Entry>,
  state: AppState,
): Pick<AppChanges, "creations" | "changes"> & { result: SyncResult } {
  const options = { now, defaultTimezone: settings.defaultTimezone ?? "UTC", allowPast: true };
  const stored = new Map(state.schedules.map((row) => [row.key as string, row]));
  const result: SyncResult = { created: [], updated: [], deleted: [], unchanged: [] };
  const creations: AppChanges["creations"] = [];
  const changes: AppChanges["changes"] = [];
  for (const [key, { workflowId, fields, path }] of entries) {
    const current = stored.get(key);
    stored.delete(key);
    try {
      const identity = { workflow_id: workflowId, key, tenant_id: null, workspace_id: null, user_id: null };
      const wanted = settingsFrom(identity, fields, options, current);
      const edit = current && planEdit(current, wanted, now);
      if (edit) changes.push(edit);
      if (!current) creations.push({ ...planCreation(wanted, now, false), app });
      result[edit ? "updated" : current ? "unchanged" : "created"].push(key);
    } catch (error) {
      throw located(error, path);
    }
  }
  for (const [key, { id }] of stored) {
    changes.push({ id, action: "delete" });
    result.deleted.unshift(key);
  }
  return { creations, changes, result };
}

function refusal(reason: string, field: string): TicklessError {
  return new TicklessError("invalid_input", reason, field);
}

function located(error: unknown, path: string): unknown {
  return error instanceof TicklessError ? error.within(path) : error;
}
