import { quote, TicklessError } from "../../contract/errors.js";
import type { BodyKind } from "../../contract/vocabulary.js";
import type { Warning } from "../../contract/warnings.js";
import type { PolicyDefaults } from "../../contract/workflows.js";
import { checkDestination } from "../../core/destination.js";
import { hex, randomBytes, sha256 } from "../../engine/keyring.js";
import type { Sql } from "../../store/sql.js";
import { findTargets, insertWorkflows, type WorkflowSettings } from "../../store/workflows/workflows.js";
import { type Call, can, isScoped, mayUseWorkflow } from "../caller.js";
import { planWorkflow } from "../workflows/settings.js";

export interface Target {
  workflow_id?: string | null;
  url?: string | null;
}

/** Checks what can be checked without the database, and returns the target in normal form. */
export function checkTarget(call: Call, { workflow_id, url }: Target): Target {
  if (workflow_id && typeof url === "string") {
    throw new TicklessError("invalid_input", "cannot go with workflow_id. Give one of the two.", "url");
  }
  if (typeof url === "string") {
    if (can(call.caller, "workflows:write")) return { url: checkDestination(url, call.settings.allowedPrivateHosts) };
    throw new TicklessError("forbidden", "needs the permission workflows:write. Give a workflow_id instead.", "url");
  }
  if (!workflow_id) throw new TicklessError("invalid_input", "is required. Give it, or a url.", "workflow_id");
  const { scope } = call.caller;
  if (workflow_id === call.settings.alertWorkflow && isScoped(scope) && !scope.workflow_ids?.includes(workflow_id)) {
    throw new TicklessError("forbidden", "is kept for this deployment's alerts. Use another.", "workflow_id");
  }
  if (mayUseWorkflow(scope, workflow_id)) return { workflow_id };
  throw new TicklessError("forbidden", "is not one of this key's workflows. Use one that is.", "workflow_id");
}

export interface ResolvedTargets {
  workflowIdOf(target: Target): string;
  /** Whether the target names this workflow. Several workflows may have one address, which then names each of them. */
  names(target: Target, workflowId: string): boolean;
  defaultsOf(target: Target): PolicyDefaults | null;
  /** What a schedule with this target and these `params` should know. */
  warningsOf(target: Target, params: unknown): Warning[];
  /** Creates the workflows for new addresses. It belongs in the same transaction as the schedules. */
  statements: Sql[];
}

/** Looks up checked targets in one query. */
export async function resolveTargets(call: Call, targets: Target[]): Promise<ResolvedTargets> {
  const urls = [...new Set(targets.flatMap(({ url }) => url ?? []))];
  const derivedIds = await Promise.all(urls.map(workflowIdFor));
  const givenIds = targets.flatMap(({ workflow_id }) => workflow_id ?? []);
  const found = await findTargets(call.database, [...new Set(givenIds), ...derivedIds], urls);
  const knownIds = new Set(found.map(({ id }) => id));
  // An app's workflows share one address and answer only to their own ids. Of the others, the oldest wins.
  const idsByUrl = new Map(
    found
      .filter(({ app }) => !app)
      .reverse()
      .map(({ url, id }) => [url, id]),
  );

  const created: WorkflowSettings[] = [];
  const warningsByUrl = new Map<string, Warning[]>();
  for (const [index, url] of urls.entries()) {
    if (idsByUrl.has(url)) continue;
    const derived = derivedIds[index] as string;
    const id = knownIds.has(derived) ? `${derived}-${hex(randomBytes(3))}` : derived;
    const { workflow, warnings } = await planWorkflow(call, id, { url }, undefined, "replace");
    created.push(workflow);
    warningsByUrl.set(url, warnings);
    idsByUrl.set(url, id);
  }
  const byId = new Map(found.map((workflow) => [workflow.id, workflow]));
  const storedFor = ({ workflow_id, url }: Target): (typeof found)[number] | undefined =>
    byId.get(workflow_id ?? idsByUrl.get(url ?? "") ?? "");
  return {
    names({ workflow_id, url }: Target, id: string): boolean {
      if (!url) return id === workflow_id;
      return id === idsByUrl.get(url) || (byId.get(id)?.url === url && !byId.get(id)?.app);
    },
    defaultsOf: (target) => storedFor(target)?.defaults ?? null,
    warningsOf: (target, params) => [
      ...(warningsByUrl.get(target.url ?? "") ?? []),
      ...textWarnings(storedFor(target)?.body, params),
    ],
    statements: created.length > 0 ? [insertWorkflows(call.clock.now(), created)] : [],
    workflowIdOf({ workflow_id, url }: Target): string {
      if (url) return idsByUrl.get(url) as string;
      if (workflow_id && knownIds.has(workflow_id)) return workflow_id;
      const reason = `there is no workflow ${quote(workflow_id ?? "")}. Create it with PUT /workflows/:id, or give a url.`;
      throw new TicklessError("unknown_workflow", reason, "workflow_id");
    },
  };
}

export function textWarnings(body: BodyKind | null | undefined, params: unknown): Warning[] {
  if (body !== "text" || typeof params === "string") return [];
  const detail = "The workflow's body is text, and params is not a string, so it will be sent as JSON. Give a string.";
  return [{ code: "params_not_text", detail }];
}

/** The path stays out of the id, which appears in logs: many webhook addresses hold a token. */
async function workflowIdFor(url: string): Promise<string> {
  const host = new URL(url).hostname
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 60);
  return `${host}-${(await sha256(url)).slice(0, 10)}`;
}
