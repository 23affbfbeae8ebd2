import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { ExecutionFilter } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import { EXECUTION_STATUSES } from "../../contract/vocabulary.js";
import type { Workflow } from "../../contract/workflows.js";
import { can } from "../../operations/caller.js";
import { listExecutions } from "../../operations/executions/executions.js";
import { getMetrics } from "../../operations/monitoring/metrics.js";
import { nameSchedules } from "../../operations/monitoring/overview.js";
import { listTrouble } from "../../operations/monitoring/trouble.js";
import { getWorkflowUsage } from "../../operations/workflows/overview.js";
import { getWorkflow, getWorkflowSecret } from "../../operations/workflows/workflows.js";
import { readFilter, readPage } from "../filters.js";
import { card, code, empty, facts, heading, notice } from "../ui/blocks.js";
import { changesCard } from "../ui/changes.js";
import { hoursTable, latenessChart, outcomesChart } from "../ui/charts.js";
import { confirmButton, linkButton, newScheduleButton } from "../ui/controls.js";
import { executionTable } from "../ui/execution-table.js";
import { workflowPath } from "../ui/links.js";
import { noMatch, statusTabs } from "../ui/lists.js";
import { metricTiles } from "../ui/metric-tiles.js";
import { fieldName } from "../ui/plain-words.js";
import { isOpen, pill } from "../ui/status.js";
import { time } from "../ui/time.js";
import { troubleNotice } from "../ui/trouble.js";
import { counted, duration, number } from "../ui/words.js";
import { limitsInWords, workflowBadge, workflowButtons } from "../ui/workflow-parts.js";
import { type Content, type Html, href, orRefusal, type Page, type Visit } from "../visit.js";

const HistoryFilter = ExecutionFilter.pick({ status: true });
const BODIES = { envelope: "The envelope", params: "Params, as JSON", text: "Params, as text" };

export async function workflowPage(visit: Visit, id: string): Promise<Page> {
  const workflow = await orRefusal(() => getWorkflow(visit, id));
  if (workflow instanceof TicklessError) return deletedPage(visit, id, workflow);
  const [usage, metrics, trouble, history, changes] = await Promise.all([
    getWorkflowUsage(visit, id),
    getMetrics(visit, { workflow_id: id }),
    listTrouble(visit, id),
    readHistory(visit, id),
    changesCard(visit, { workflow_id: id }),
  ]);
  const held = `${counted(metrics.waiting, "run", LIMITS.countedExecutions)} held so far. Manual runs still go through.`;
  const body = html`${heading(id, {
    badge: workflowBadge(workflow, trouble[0]),
    below: workflow.description,
    actions: [
      newScheduleButton(visit, id),
      workflowButtons(visit, { ...workflow, ...usage }),
      editButtons(visit, workflow),
    ],
  })}
    ${workflow.app && notice("busy", `Declared by the app ${workflow.app}`, "Change it in that app's code, and deploy.")}
    ${workflow.paused && notice("warn", "It is paused, so scheduled runs wait", held)}
    ${troubleNotice(visit, trouble)}
    ${facts(metricTiles(metrics, trouble), "tiles")}
    <div class="pair">${card("Request", request(visit, workflow))}${card("Limits", limits(visit, workflow))}</div>
    <div class="pair">${card("Outcomes", outcomesChart(metrics.hours))}${card("Lateness", latenessChart(metrics.hours))}</div>
    ${hoursTable(visit, metrics.hours)}
    ${changes}
    ${history.card}`;
  const isLive = metrics.retrying > 0 || history.isLive;
  return { title: id, parent: { title: "Workflows", path: "/workflows" }, body, isLive };
}

async function readHistory(visit: Visit, id: string): Promise<{ card: Html; isLive: boolean }> {
  const filter = readFilter(visit, HistoryFilter);
  const history = await listExecutions(visit, { ...filter, ...readPage(visit), workflow_id: id });
  const ids = history.executions.map(({ schedule_id }) => schedule_id);
  const rows =
    ids.length > 0
      ? executionTable(visit, history, await nameSchedules(visit, ids), true)
      : (noMatch(visit, filter) ?? empty("executions", "No runs yet", "Runs of its schedules show here."));
  return {
    card: html`<div id="history">${card("Runs", [statusTabs(visit, EXECUTION_STATUSES), rows])}</div>`,
    isLive: history.executions.some(isOpen),
  };
}

/** Finished schedules and their runs outlast their workflow and link to it, so its page stays for as long as they do. */
async function deletedPage(visit: Visit, id: string, refusal: TicklessError): Promise<Page> {
  if (refusal.code !== "not_found") throw refusal;
  const [{ schedules }, { total }] = await Promise.all([
    getWorkflowUsage(visit, id),
    listExecutions(visit, { workflow_id: id, limit: 1 }),
  ]);
  if (schedules + total === 0) throw refusal;
  const [history, changes] = await Promise.all([readHistory(visit, id), changesCard(visit, { workflow_id: id })]);
  const actions =
    schedules > 0 &&
    linkButton({ label: "Schedules", icon: "schedules", to: href(visit, "/schedules", { workflowId: id }) });
  const body = html`${heading(id, { badge: pill("plain", "cancelled", "deleted"), actions })}
    ${notice("plain", "This workflow has been deleted", "Its history stays, but none of its schedules can run again.")}
    ${changes}${history.card}`;
  return { title: id, parent: { title: "Workflows", path: "/workflows" }, body };
}

/** A page of its own, so that the secret is on screen only when someone asks for it. */
export async function secretPage(visit: Visit, id: string): Promise<Page> {
  const [{ app }, { secret }] = await Promise.all([getWorkflow(visit, id), getWorkflowSecret(visit, id)]);
  const rotate = confirmButton(
    { label: "Rotate", icon: "retry", look: "danger", to: href(visit, `${workflowPath(id)}/rotate`) },
    {
      title: "Rotate the secret?",
      text: "For 24 hours webhooks are signed with both. Give your endpoint the new one within that time.",
      yes: "Rotate secret",
    },
  );
  const below = "Your endpoint verifies each webhook's signature with it.";
  const body = html`${heading("Signing secret", { below, actions: !app && rotate })}${card(id, code(secret))}`;
  return { title: "Signing secret", parent: { title: id, path: workflowPath(id) }, body };
}

function editButtons(visit: Visit, { id, app }: Workflow): Content {
  if (app || !can(visit.caller, "workflows:write")) return null;
  const to = (action: string): string => href(visit, `${workflowPath(id)}/${action}`);
  return [
    linkButton({ label: "Edit", icon: "edit", to: to("edit") }),
    confirmButton(
      { label: "Delete", icon: "trash", look: "danger", to: to("delete") },
      {
        title: "Delete this workflow?",
        text: "Its secret and headers are lost for good. It is refused while live schedules use the workflow.",
        yes: "Delete workflow",
      },
    ),
  ];
}

function request(visit: Visit, { id, method, url, body, headers }: Workflow): Content {
  const secret = html`<a class="link" href="${href(visit, `${workflowPath(id)}/secret`)}">Show secret</a>`;
  return [
    code(`${method} ${url}`),
    facts([
      ["Body", BODIES[body]],
      ["Headers", Object.keys(headers).join(", ") || "None of its own"],
      ["Signing secret", can(visit.caller, "workflows:write") && secret],
    ]),
  ];
}

function limits(visit: Visit, workflow: Workflow): Html {
  const { batch } = workflow;
  const starts = limitsInWords(workflow).map((limit) => html`<div>${limit}</div>`);
  const defaults = Object.entries(workflow.defaults).map(
    ([field, value]) =>
      value !== null && html`<div>${fieldName(field)}: ${value}${field.endsWith("_secs") && "s"}</div>`,
  );
  return facts([
    ["Runs", starts.length > 0 ? starts : "No limit"],
    ["Batches", batch && `Up to ${number(batch.size)}, with tenants ${batch.mix_tenants ? "mixed" : "kept apart"}`],
    ["Answer within", duration(workflow.timeout_secs * 1000)],
    ["Callback within", duration(workflow.execution_timeout_secs * 1000)],
    ["Defaults", defaults.some(Boolean) && defaults],
    ["Created", time(visit, workflow.created_at)],
  ]);
}
