/** Works out what makes an app's stored workflows and schedules match its declaration. */
import { type Span, unlessOverBudget, unskippedSpans } from "../../calendar/index.js";
import type { DeclaredSchedule, DeclaredWorkflow, SyncApp, SyncResult } from "../../contract/apps.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import type { Warning } from "../../contract/warnings.js";
import type { Credentials } from "../../engine/delivery/credentials.js";
import type { Invocation } from "../../engine/invocation.js";
import type { AppChanges, AppState } from "../../store/apps.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { ScheduleChange } from "../../store/schedules/write.js";
import type { WorkflowRow } from "../../store/workflows/workflows.js";
import type { Call } from "../caller.js";
import { changedWorkflowFields } from "../events.js";
import { planCreation, planEdit, planResume, planStop } from "../schedules/plans.js";
import { checkQuota } from "../schedules/quota.js";
import { settingsFrom } from "../schedules/settings.js";
import { textWarnings } from "../schedules/targets.js";
import { hasReadableTiming } from "../schedules/timing.js";
import { settingsWarnings } from "../schedules/warnings.js";
import { planWorkflow } from "../workflows/settings.js";

interface Entry {
  workflow: DeclaredWorkflow;
  fields: DeclaredSchedule;
  /** Its place in the request. */
  path: string;
}

/** The declared schedules by key. */
export function entriesOf(workflows: DeclaredWorkflow[]): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  const ids = new Set<string>();
  for (const [index, workflow] of workflows.entries()) {
    const { id, schedule } = workflow;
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
      entries.set(key, { workflow, fields, path });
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
): Promise<Omit<AppChanges, "creations" | "changes" | "returns"> & { warnings: Warning[] }> {
  const stored = new Map(state.workflows.map((row) => [row.id, row]));
  const newWorkflows: AppChanges["newWorkflows"] = [];
  const changedWorkflows: AppChanges["changedWorkflows"] = [];
  const warnings: Warning[] = [];
  for (const [index, declared] of workflows.entries()) {
    const current = stored.get(declared.id);
    stored.delete(declared.id);
    try {
      // What cannot be opened, after a lost master secret, counts as different and is written anew.
      const known =
        current && (await invocation.keyring.open<Credentials>(current.id, current.sealed).catch(() => undefined));
      if (current) requireOwnership(current, app, known?.secret === secret);
      const plan = await planWorkflow(invocation, declared.id, { ...declared, url, secret }, current, "replace");
      const workflow = { ...plan.workflow, app };
      if (!current) newWorkflows.push(workflow);
      else {
        const fields = changedWorkflowFields({ ...current, ...known }, { ...workflow, ...plan.credentials });
        if (fields.length > 0) changedWorkflows.push({ workflow, asRead: current, fields });
      }
      warnings.push(...plan.warnings);
    } catch (error) {
      throw located(error, `workflows[${index}]`);
    }
  }
  return { newWorkflows, changedWorkflows, removedWorkflowIds: [...stored.keys()], warnings };
}

/** Sharing the app's secret marks a workflow as one that the app once declared, or that was handed to it on purpose. */
function requireOwnership({ id, app: owner }: WorkflowRow, app: string, sharesSecret: boolean): void {
  if (owner === app || (owner === null && sharesSecret)) return;
  const reason = owner
    ? `belongs to the app ${quote(owner)}. Choose another id, or remove it from that app first.`
    : "was made through the API. Choose another id, or hand it over: set its secret to this app's with PATCH /workflows/:id.";
  throw new TicklessError("conflict", `${quote(id)} ${reason}`, "id");
}

export interface SchedulesPlan extends Pick<AppChanges, "creations" | "changes" | "returns"> {
  result: SyncResult;
  warnings: Warning[];
  /** How many more live schedules there will be. */
  growth: number;
}

export async function planSchedules(
  call: Call,
  now: number,
  app: string,
  entries: Map<string, Entry>,
  state: AppState,
): Promise<SchedulesPlan> {
  const workingDays = await findWorkingDays(
    call.database,
    [...entries.values()].map(({ fields }) => fields),
  );
  const options = { now, workingDays, defaultTimezone: call.settings.defaultTimezone ?? "UTC", allowPast: true };
  const stored = new Map(state.schedules.map((row) => [row.key as string, row]));
  const removed = new Map(state.removed.map((row) => [row.key as string, row]));
  const result: SyncResult = { created: [], updated: [], deleted: [], unchanged: [] };
  const plan: SchedulesPlan = { creations: [], changes: [], returns: [], result, warnings: [], growth: 0 };
  for (const [key, { workflow, fields, path }] of entries) {
    const returning = stored.has(key) ? undefined : removed.get(key);
    const current = stored.get(key) ?? returning;
    stored.delete(key);
    try {
      call.calendarBudget.forSchedule(() => {
        const identity = { workflow_id: workflow.id, key, tenant_id: null, workspace_id: null, user_id: null };
        const wanted = settingsFrom(identity, fields, { ...options, defaults: workflow.defaults ?? null }, current);
        checkQuota(call, now, wanted, current);
        if (returning) plan.returns.push(returning);
        if (returning && isLive(returning)) {
          plan.changes.push(...planReturn(returning, wanted, now));
          plan.growth++;
          result.created.push(key);
        } else {
          const edit = current && planEdit(current, wanted, now);
          if (edit) plan.changes.push(edit);
          if (!current) plan.creations.push({ ...planCreation(wanted, now, false), app });
          if (!current || (edit?.next && !isLive(current))) plan.growth++;
          result[!current || returning ? "created" : edit ? "updated" : "unchanged"].push(key);
        }
        const warnings = [
          ...settingsWarnings(fields, wanted, now, current),
          ...textWarnings(workflow.body, fields.params),
        ];
        plan.warnings.push(...warnings.map(({ code, detail }) => ({ code, detail: `${key}: ${detail}` })));
      });
    } catch (error) {
      throw located(error, path);
    }
  }
  for (const [key, row] of stored) {
    plan.changes.push(planStop(row, "cancel", now));
    if (isLive(row)) plan.growth--;
    result.deleted.unshift(key);
  }
  return plan;
}

/** A live entry comes back paused. It is edited while it is so, and then resumed unless its own pause still lasts. */
function planReturn(row: ScheduleRow, wanted: ScheduleSettings, now: number): ScheduleChange[] {
  const edit = planEdit({ ...row, state: "paused" }, wanted, now);
  const edits = edit ? [edit] : [];
  if (row.state === "paused" && (row.paused_until ?? Infinity) > now) return edits;
  const resume = planResume({ ...row, calendar: wanted.calendar, revision: row.revision + edits.length }, now);
  // A one-off that fell due while it was away runs now. One that is newly declared for a past time never does.
  return [...edits, { ...resume, if_past: edit?.retimed ? "skip" : undefined, missed: missedWhileAway(row, now) }];
}

/** P1: the occurrences of a recurring entry since its removal, which was its last update, or since its pause ended. */
function missedWhileAway(row: ScheduleRow, now: number): Span[] {
  const { calendar, max_runs, run_count, updated_at, last_occurrence, paused_until } = row;
  if (calendar.kind === "once" || run_count >= (max_runs ?? Infinity) || !hasReadableTiming(row)) return [];
  const after = Math.max(updated_at, last_occurrence ?? 0, (paused_until ?? 0) - 1);
  return unlessOverBudget(() => unskippedSpans(row, after, now)) ?? [];
}

function isLive({ state }: ScheduleRow): boolean {
  return state === "active" || state === "paused";
}

function refusal(reason: string, field: string): TicklessError {
  return new TicklessError("invalid_input", reason, field);
}

function located(error: unknown, path: string): unknown {
  return error instanceof TicklessError ? error.within(path) : error;
}
