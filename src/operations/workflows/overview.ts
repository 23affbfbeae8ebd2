/** What the dashboard shows of workflows, beyond their settings. */
import type { Schedule } from "../../contract/schedules.js";
import type { Workflow } from "../../contract/workflows.js";
import type { Page } from "../../store/pages.js";
import type { ScheduleSearch } from "../../store/schedules/filter.js";
import * as store from "../../store/workflows/overview.js";
import { findTargets as findByAddress } from "../../store/workflows/workflows.js";
import { authorize, type Call, can, canReadWorkflows } from "../caller.js";
import { listTrouble, type Trouble } from "../monitoring/trouble.js";
import { addressFor, presentWorkflow } from "./present.js";
import { authorizeReading } from "./workflows.js";

export type WorkflowUsage = store.WorkflowUsage;
export type WorkflowSummary = Workflow & WorkflowUsage & { trouble: Trouble | undefined };

/** Where a schedule sends. */
export interface Target {
  id: string;
  paused: boolean;
  /** Null for a key that may not read workflows. */
  url: string | null;
}

export const USAGE_CAP = 1000;
const WORKFLOW_CHOICES = 500;

/** Those in trouble first. `q` is part of an id, an address or a description. */
export async function searchWorkflows(
  call: Call,
  query: Page & { q: string | undefined },
): Promise<{ workflows: WorkflowSummary[]; total: number }> {
  authorizeReading(call);
  const trouble = await listTrouble(call);
  const troubled = trouble.map(({ workflow_id }) => workflow_id);
  const rows = await store.rankWorkflows(call.database, { ...query, concealedId: concealedFrom(call), troubled });
  const ids = rows.map(({ id }) => id);
  const usage = await store.findWorkflowUsage(call.database, ids, USAGE_CAP);
  const workflows = rows.map((row) => ({
    ...presentWorkflow(call, row),
    ...(usage.find(({ id }) => id === row.id) as WorkflowUsage),
    trouble: trouble.find(({ workflow_id }) => workflow_id === row.id),
  }));
  return { workflows, total: rows[0]?.total ?? 0 };
}

/**
 * Lets a list's search and its filter by workflow take an address, since that is what the list shows of a workflow that
 * was made for one. The API's filters do not, or a bulk cancel by label would reach further than it used to.
 */
export async function withAddresses<Filter extends { q?: string | null; workflow_id?: string | null }>(
  call: Call,
  filter: Filter,
): Promise<Filter & Pick<ScheduleSearch, "workflow_ids" | "addressed">> {
  if (!canReadWorkflows(call.caller)) return filter;
  // A plain word is a label or an id. It would otherwise find every schedule whose host has it in its name.
  const find = async (text?: string | null): ReturnType<typeof store.findWorkflowsNamed> =>
    text && /[./]/.test(text) ? store.findWorkflowsNamed(call.database, text, concealedFrom(call), USAGE_CAP) : [];
  const [searched, named] = await Promise.all([find(filter.q), find(filter.workflow_id)]);
  const closest = named.filter(({ match }) => match === named[0]?.match && match !== "id").map(({ id }) => id);
  const addressed = searched.filter(({ match }) => match !== "id").map(({ id }) => id);
  return { ...filter, addressed, ...(closest.length > 0 && { workflow_id: undefined, workflow_ids: closest }) };
}

/** The workflow whose address the caller may not learn, not even by searching. */
function concealedFrom({ caller, settings }: Call): string | undefined {
  return can(caller, "workflows:write") ? undefined : settings.alertWorkflow;
}

export async function getWorkflowUsage(call: Call, id: string): Promise<WorkflowUsage> {
  authorizeReading(call);
  return (await store.findWorkflowUsage(call.database, [id], USAGE_CAP))[0] as WorkflowUsage;
}

/** The workflow that a schedule gets when it is given this URL, unless one must be made for it. */
export async function findWorkflowAt(call: Call, url: string): Promise<string | undefined> {
  authorize(call, "workflows:write");
  return (await findByAddress(call.database, [], [url])).find(({ app }) => !app)?.id;
}

/** By workflow id, for schedules that the caller has read. A deleted workflow has none. */
export async function findTargets(call: Call, schedules: Schedule[]): Promise<Map<string, Target>> {
  authorize(call, "schedules:read");
  const rows = await store.findWorkflowStates(call.database, [...new Set(schedules.map((each) => each.workflow_id))]);
  const mayRead = canReadWorkflows(call.caller);
  return new Map(rows.map((row) => [row.id, { ...row, url: mayRead ? addressFor(call, row) : null }]));
}

/** Ids to suggest. A scoped key learns only those that it names, or that its own schedules use. */
export async function suggestWorkflows(call: Call): Promise<string[]> {
  const scope = authorize(call, "schedules:read");
  if (canReadWorkflows(call.caller)) return store.findWorkflowIds(call.database, WORKFLOW_CHOICES);
  return scope.workflow_ids ?? store.findWorkflowIdsInUse(call.database, scope, WORKFLOW_CHOICES);
}
