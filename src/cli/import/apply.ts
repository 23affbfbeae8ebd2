/** An import only adds. What the deployment has already stays as it is, so a repeat is harmless. */
import type { App, AppManifest } from "../../contract/apps.js";
import type { Workflow } from "../../contract/workflows.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import type { Context } from "../context.js";
import { counted } from "../output.js";
import { applyHolds, isUntouched } from "./apply-holds.js";
import { applySchedules } from "./apply-schedules.js";
import { partsOf } from "./batches.js";
import { type Entry, type Plan, type PlannedWorkflow, reasonOf, refusal } from "./plan.js";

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
  for (const each of plan.calendars) await attempt("calendar", each.id, () => applyCalendar(client, each, dryRun));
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

async function applyCalendar(
  client: TicklessClient,
  { id, ...days }: Plan["calendars"][number],
  dryRun: boolean,
): Promise<Entry> {
  const current = await unlessMissing(client.getCalendar(id));
  if (!current && !dryRun) await client.putCalendar(id, days);
  const detail = current ? "Left as it is." : counted(days.holidays?.length ?? 0, "holiday");
  return { kind: "calendar", name: id, outcome: current ? "exists" : "created", detail };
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
  const { id, manifest, pausedWorkflows, holds } = app;
  const current = await unlessMissing(client.getApp(id));
  if (current) await requireSameApp(client, current, manifest);
  const isWanted = !current || isPartOf(current, manifest);
  const keys = new Set(current?.schedules);
  for (const [index, part] of (isWanted ? partsOf(manifest) : []).entries()) {
    const merge = Boolean(current) || index > 0 || undefined;
    for (const key of (await client.syncApp(id, part, { dry_run: dryRun, merge })).created) keys.add(key);
  }
  for (const workflowId of dryRun ? [] : pausedWorkflows) {
    if (isUntouched(await unlessMissing(client.getWorkflow(workflowId)))) await client.pauseWorkflow(workflowId);
  }
  const notes: string[] = [];
  for (const [key, own] of dryRun ? [] : holds) {
    if (!isUntouched(await unlessMissing(client.getSchedule(key)))) continue;
    const note = await applyHolds(client, key, own);
    if (note) notes.push(`${key}: ${note}`);
  }
  const detail = `${manifest.url}, declaring ${keys.size}`;
  return {
    kind: "app",
    name: id,
    outcome: isWanted ? "created" : "exists",
    detail,
    note: notes.join(" ") || undefined,
  };
}

/** Another app with the same name must not pass for this one. Only the deployment can compare their secrets. */
async function requireSameApp(client: TicklessClient, current: App, manifest: AppManifest): Promise<void> {
  const workflows = manifest.workflows.filter(({ id }) => current.workflows.includes(id)).map(({ id }) => ({ id }));
  const { url, secret } = manifest;
  await client.syncApp(current.id, { url, secret, workflows }, { dry_run: true }).catch((error) => {
    if (!(error instanceof TicklessApiError)) throw error;
    if (error.field === "app") {
      const reason = `This deployment has another app with that name, for ${current.url}. Rename one of the two.`;
      throw new TicklessApiError({ status: error.status, code: error.code, detail: reason });
    }
    if (error.code !== "stale_deployment") throw error;
  });
}

/** Whether an earlier import stopped between two parts of this manifest. */
function isPartOf(current: App, { deployed_at, workflows }: AppManifest): boolean {
  const declared = workflows.length + workflows.flatMap(({ schedule }) => schedule ?? []).length;
  return current.deployed_at === deployed_at && current.workflows.length + current.schedules.length < declared;
}

function unlessMissing<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error) =>
    error instanceof TicklessApiError && error.code === "not_found" ? undefined : Promise.reject(error),
  );
}
