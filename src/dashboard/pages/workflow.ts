import { html } from "hono/html";
import { ExecutionFilter } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import { EXECUTION_STATUSES } from "../../contract/vocabulary.js";
import type { Workflow } from "../../contract/workflows.js";
import { can } from "../../operations/caller.js";
import { listExecutions } from "../../operations/executions/executions.js";
import { getMetrics } from "../../operations/monitoring/metrics.js";
import { listTrouble, nameSchedules } from "../../operations/monitoring/overview.js";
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
import { isOpen } from "../ui/status.js";
import { time } from "../ui/time.js";
import { counted, duration, number } from "../ui/words.js";
import { limitsInWords, troubleLinks, workflowBadge, workflowButtons } from "../ui/workflow-parts.js";
import { type Content, type Html, href, type Page, type Visit } from "../visit.js";

const HistoryFilter = ExecutionFilter.pick({ status: true });
const BODIES = { envelope: "The envelope", params: "Params, as JSON", text: "Params, as text" };

export async function workflowPage(visit: Visit, id: string): Promise<Page> {
  const workflow = await getWorkflow(visit, id);
  const filter = readFilter(visit, HistoryFilter);
  const [usage, metrics, trouble, history, changes] = await Promise.all([
    getWorkflowUsage(visit, id),
    getMetrics(visit, { workflow_id: id }),
    listTrouble(visit, id),
    listExecutions(visit, { ...filter, ...readPage(visit), workflow_id: id }),
    changesCard(visit, { workflow_id: id }),
  ]);
  const ids = history.executions.map(({ schedule_id }) => schedule_id);
  const rows =
    ids.length > 0
      ? executionTable(visit, history, await nameSchedules(visit, ids), true)
      : (noMatch(visit, filter) ?? empty("executions", "No runs yet", "Runs of its schedules show here."));
  const held = `${counted(metrics.waiting, "run", LIMITS.countedExecutions)} held so far. Manual runs still go through.`;
  const body = html`${heading(id, {
    badge: workflowBadge(workflow),
    below: workflow.description,
    actions: [
      newScheduleButton(visit, id),
      workflowButtons(visit, { ...workflow, ...usage }),
      editButtons(visit, workflow),
    ],
  })}
    ${workflow.app && notice("busy", `Declared by the app ${workflow.app}`, "Change it in that app's code, and deploy.")}
    ${workflow.paused && notice("warn", "It is paused, so scheduled runs wait", held)}
    ${trouble.map((each) => notice("bad", "Runs have gone wrong in the last 24 hours", troubleLinks(visit, each)))}
    ${facts(metricTiles(metrics, trouble), "tiles")}
    <div class="pair">${card("Request", request(visit, workflow))}${card("Limits", limits(visit, workflow))}</div>
    <div class="pair">${card("Outcomes", outcomesChart(metrics.hours))}${card("Lateness", latenessChart(metrics.hours))}</div>
    ${hoursTable(visit, metrics.hours)}
    ${changes}
    <div id="history">${card("Runs", [statusTabs(visit, EXECUTION_STATUSES), rows])}</div>`;
  const isLive = metrics.retrying > 0 || history.executions.some(isOpen);
  return { title: id, parent: { title: "Workflows", path: "/workflows" }, body, isLive };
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
    ([field, value]) => value !== null && html`<div><code>${field}</code> ${value}</div>`,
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
