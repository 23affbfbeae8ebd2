/** An import only adds. What the deployment has already stays as it is, so a repeat is harmless. */
import type { Workflow } from "../../contract/workflows.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import type { Context } from "../context.js";
import { applySchedules } from "./apply-schedules.js";
import { type Entry, type Plan, type PlannedWorkflow, refusal } from "./plan.js";

export async function applyPlan(
  context: Context,
  client: TicklessClient,
  plan: Plan,
  dryRun: boolean,
): Promise<Entry[]> {
  const existing = new Map<string, Workflow>();
  for await (const workflow of client.iterateWorkflows()) existing.set(workflow.id, workflow);

  const entries: Entry[] = [];
  async function attempt(kind: Entry["kind"], name: string, work: () => Promise<Entry>): Promise<void> {
    context.output.progress(`Importing the ${kind} ${name}`);
    entries.push(await work().catch((error) => refusal(kind, name, reasonOf(error))));
  }
  for (const workflow of new Map(plan.workflows.map((each) => [each.id, each])).values()) {
    const isCron = plan.exportedAt === undefined;
    await attempt("workflow", workflow.id, () =>
      applyWorkflow(client, workflow, existing.get(workflow.id), isCron, dryRun),
    );
  }
  for (const app of plan.apps) await attempt("app", app.id, () => applyApp(client, app, dryRun));

  const accepted = new Set(entries.filter(({ outcome }) => outcome !== "refused").map(({ kind, name }) => kind + name));
  const usable = new Set([
    ...plan.workflows.filter(({ id }) => accepted.has(`workflow${id}`)).map(({ id }) => id),
    ...plan.apps
      .filter(({ id }) => accepted.has(`app${id}`))
      .flatMap(({ manifest }) => manifest.workflows.map(({ id }) => id)),
  ]);
  return [...entries, ...plan.refused, ...(await applySchedules(context, client, plan, usable, dryRun))];
}

/** The refusal of one item. Any other failure would meet every item, and ends the import. */
function reasonOf(error: unknown): string {
  if (error instanceof TicklessApiError && [400, 409, 413].includes(error.status)) return error.detail;
  throw error;
}

async function applyWorkflow(
  client: TicklessClient,
  { id, fields, paused }: PlannedWorkflow,
  current: Workflow | undefined,
  isCron: boolean,
  dryRun: boolean,
): Promise<Entry> {
  const entry = { kind: "workflow", name: id, detail: `${fields.method ?? "POST"} ${fields.url}` } as const;
  if (current && !isCron && current.url !== fields.url) {
    return refusal("workflow", id, `This deployment has one with that id, for ${current.url}. Rename one of the two.`);
  }
  const givesSecret = Boolean(current && isCron && fields.headers?.authorization);
  if (!dryRun) {
    if (!current) await client.putWorkflow(id, fields);
    if (givesSecret) await client.updateWorkflow(id, { headers: { ...current?.headers, ...fields.headers } });
    if (paused && (!current || isUntouched(current))) await client.pauseWorkflow(id);
  }
  return { ...entry, outcome: !current ? "created" : givesSecret ? "updated" : "exists" };
}

/** An app that has synced here already knows better than the export, but its code holds no pauses. */
async function applyApp(client: TicklessClient, app: Plan["apps"][number], dryRun: boolean): Promise<Entry> {
  const { id, manifest, pausedWorkflows, pausedKeys } = app;
  const current = await unlessMissing(client.getApp(id));
  const synced = current ? undefined : await client.syncApp(id, manifest, { dry_run: dryRun });
  for (const workflowId of dryRun ? [] : pausedWorkflows) {
    if (isUntouched(await unlessMissing(client.getWorkflow(workflowId)))) await client.pauseWorkflow(workflowId);
  }
  for (const key of dryRun ? [] : pausedKeys) {
    if (isUntouched(await unlessMissing(client.getSchedule(key)))) await client.pauseSchedule(key);
  }
  const detail = `${manifest.url}, declaring ${(synced?.created ?? current?.schedules ?? []).length}`;
  return { kind: "app", name: id, outcome: current ? "exists" : "created", detail };
}

/** A pause is restored after an interrupted import, but never over a resume made since. */
function isUntouched(item: { created_at: string; updated_at: string } | undefined): boolean {
  return item !== undefined && item.created_at === item.updated_at;
}

function unlessMissing<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error) =>
    error instanceof TicklessApiError && error.code === "not_found" ? undefined : Promise.reject(error),
  );
}
