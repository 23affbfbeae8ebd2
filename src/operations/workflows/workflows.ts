import { quote, TicklessError } from "../../contract/errors.js";
import { withWarnings } from "../../contract/warnings.js";
import type {
  PageQuery,
  PutWorkflow,
  SavedWorkflow,
  UpdateWorkflow,
  Workflow,
  WorkflowPage,
  WorkflowWithSecret,
} from "../../contract/workflows.js";
import { type Credentials, newWebhookSecret } from "../../engine/delivery/credentials.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import { recordWorkflowEvent, recordWorkflowRemovals } from "../../store/events.js";
import type { Sql } from "../../store/sql.js";
import * as store from "../../store/workflows/workflows.js";
import { authorize, type Call, canReadWorkflows, notFound } from "../caller.js";
import { originOf } from "../events.js";
import { once, type Repeatable, recording } from "../idempotency.js";
import { describeUsers } from "../in-use.js";
import { pageEnd, readPage } from "../pages.js";
import { requireMatch, whileMatching } from "../versions.js";
import { presentWorkflow } from "./present.js";
import { planWorkflow, type WorkflowPlan } from "./settings.js";

export async function listWorkflows(call: Call, query: PageQuery): Promise<WorkflowPage> {
  authorizeReading(call);
  const listed = await store.listWorkflows(call.database, readPage("workflows", query));
  return { workflows: listed.rows.map((row) => presentWorkflow(call, row)), ...pageEnd("workflows", listed) };
}

export async function getWorkflow(call: Call, id: string): Promise<Workflow> {
  authorizeReading(call);
  return presentWorkflow(call, await load(call, id));
}

export async function getWorkflowSecret(call: Call, id: string): Promise<{ secret: string }> {
  authorize(call, "workflows:write");
  return { secret: (await call.keyring.open<Credentials>(id, (await load(call, id)).sealed)).secret };
}

/** By lower-case name, a mark that changes with the header's value and reveals nothing of it. */
export async function markHeaders(call: Call, id: string): Promise<Record<string, string>> {
  authorize(call, "workflows:write");
  const { headers } = await call.keyring.open<Credentials>(id, (await load(call, id)).sealed);
  const marks = Object.entries(headers).map(async ([name, value]) => [
    name.toLowerCase(),
    await call.keyring.tag("session", JSON.stringify({ header: [id, name, value] })),
  ]);
  return Object.fromEntries(await Promise.all(marks));
}

export function putWorkflow(call: Call, id: string, input: PutWorkflow): Promise<WorkflowWithSecret> {
  authorize(call, "workflows:write");
  return untilFresh(async () => {
    const current = await store.findWorkflow(call.database, id);
    requireMatch(call, "workflow", current);
    refuseDeclared(current);
    const plan = await planWorkflow(call, id, input, current, "replace");
    return { ...(await savePlan(call, plan, current)), secret: plan.credentials.secret };
  });
}

export function updateWorkflow(call: Call, id: string, input: UpdateWorkflow): Promise<SavedWorkflow> {
  authorize(call, "workflows:write");
  return untilFresh(async () => {
    const current = await loadToWrite(call, id);
    refuseDeclared(current);
    return savePlan(call, await planWorkflow(call, id, input, current, "patch"), current);
  });
}

export function rotateWorkflowSecret(call: Call, id: string, given?: string | null): Promise<{ secret: string }> {
  const secret = given ?? newWebhookSecret();
  const kind: Repeatable<{ secret: string }> = { receiptOf: () => ({}), recall: () => getWorkflowSecret(call, id) };
  return once(call, kind, () => updateWorkflow(call, id, { secret }).then(() => ({ secret })));
}

export function setWorkflowPaused(call: Call, id: string, paused: boolean, reason?: string | null): Promise<Workflow> {
  authorize(call, "workflows:write");
  const read = async (): Promise<Workflow> => presentWorkflow(call, await load(call, id));
  return once(call, { receiptOf: () => ({}), recall: read }, () =>
    untilFresh(async () => {
      const current = await loadToWrite(call, id);
      if (current.paused === paused) return presentWorkflow(call, current);
      const event = recordWorkflowEvent(call.clock.now(), id, paused ? "pause" : "resume", originOf(call, reason));
      return save(call, { ...current, paused }, current, event);
    }),
  );
}

export async function deleteWorkflow(call: Call, id: string): Promise<void> {
  authorize(call, "workflows:write");
  const isDeleted = await untilFresh(async () => {
    const current = await loadToWrite(call, id);
    refuseDeclared(current);
    await call.wakeups.beforeWrite();
    const now = call.clock.now();
    const event = recordWorkflowRemovals(now, [id], originOf(call));
    return store.deleteWorkflowIfUnused(whileMatching(call, "workflows", current), now, id, event);
  });
  if (isDeleted) return;
  const reason = `${await describeUsers(call, { workflow_id: id })} Cancel them first: POST /schedules/bulk with this workflow_id.`;
  throw new TicklessError("workflow_in_use", reason);
}

export function authorizeReading({ caller }: Call): void {
  if (canReadWorkflows(caller)) return;
  throw new TicklessError("forbidden", "Workflows belong to the whole deployment. Use an unscoped key that may read.");
}

async function load(call: Call, id: string): Promise<store.WorkflowRow> {
  const workflow = await store.findWorkflow(call.database, id);
  if (!workflow) throw notFound("workflow", id);
  return workflow;
}

async function loadToWrite(call: Call, id: string): Promise<store.WorkflowRow> {
  const workflow = await load(call, id);
  requireMatch(call, "workflow", workflow);
  return workflow;
}

function refuseDeclared(workflow: store.WorkflowRow | undefined): void {
  if (!workflow?.app) return;
  const reason = `The app ${quote(workflow.app)} declares this workflow. Change it in that app's code, and deploy.`;
  throw new TicklessError("conflict", reason);
}

async function savePlan(
  call: Call,
  { workflow, changed, warnings }: WorkflowPlan,
  current: store.WorkflowRow | undefined,
): Promise<SavedWorkflow> {
  // Many instances of an app may send the same workflow at once, and writing it would make them race for nothing.
  if (current && changed.length === 0) return withWarnings(presentWorkflow(call, current), warnings);
  const becomesText = changed.includes("body") && workflow.body === "text";
  if (becomesText && (await store.hasParamsThatAreNotText(call.database, workflow.id))) {
    const detail = "Some of its schedules have params that are not a string, which will be sent as JSON. Edit them.";
    warnings.push({ code: "params_not_text", detail });
  }
  const event = recordWorkflowEvent(
    call.clock.now(),
    workflow.id,
    current ? "update" : "create",
    originOf(call),
    changed,
  );
  return withWarnings(await save(call, workflow, current, event), warnings);
}

async function save(
  call: Call,
  workflow: store.WorkflowSettings,
  current: store.WorkflowRow | undefined,
  event: Sql,
): Promise<Workflow> {
  const now = call.clock.now();
  const commit = (): ReturnType<typeof store.saveWorkflow> =>
    store.saveWorkflow(recording(call, {}), now, workflow, current, event);
  await (store.mayReleaseWaiting(current, workflow) ? writeAndWake(call.wakeups, commit) : commit());
  const revision = current ? current.revision + 1 : 0;
  return presentWorkflow(call, { ...workflow, revision, created_at: current?.created_at ?? now, updated_at: now });
}
