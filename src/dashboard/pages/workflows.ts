import { html } from "hono/html";
import type { Workflow } from "../../contract/workflows.js";
import { can } from "../../operations/caller.js";
import { listWorkflowUsage, USAGE_CAP, type WorkflowUsage } from "../../operations/overview.js";
import { listWorkflows } from "../../operations/workflows.js";
import { readPage } from "../filters.js";
import { empty, heading } from "../ui/blocks.js";
import { confirmButton, linkButton, newScheduleButton, postButton } from "../ui/controls.js";
import { type Column, noMatch, pager, table } from "../ui/lists.js";
import { badge, mark, pill } from "../ui/status.js";
import { NOTHING } from "../ui/time.js";
import { counted, duration, number } from "../ui/words.js";
import { type Content, href, mayWrite, type Page, type Visit } from "../visit.js";

type Row = Workflow & WorkflowUsage;

export async function workflowsPage(visit: Visit): Promise<Page> {
  const { workflows, total } = await listWorkflows(visit, readPage(visit));
  const ids = workflows.map(({ id }) => id);
  const usage = new Map((await listWorkflowUsage(visit, ids)).map((each) => [each.id, each]));
  const rows = workflows.map((workflow) => ({ ...workflow, ...usage.get(workflow.id) }) as Row);
  const text =
    "A workflow is an endpoint that schedules call. Create a schedule with a URL, or use PUT /workflows/:id.";
  const list =
    rows.length > 0
      ? [table(columns(visit), rows), pager(visit, total)]
      : (noMatch(visit, {}) ?? empty("workflows", "No workflows yet", text, newScheduleButton(visit)));
  const body = html`${heading("Workflows", { below: "The endpoints that schedules call." })}<div class="card">${list}</div>`;
  return { title: "Workflows", body };
}

function columns(visit: Visit): Column<Row>[] {
  const failures = ({ id, failed }: Row): Content =>
    failed === 0
      ? NOTHING
      : html`<a href="${href(visit, "/executions", { workflowId: id, status: "failed" })}">${mark("failed", `${number(failed, USAGE_CAP)} failed`)}</a>`;
  return [
    {
      title: "Workflow",
      look: "main",
      cell: ({ id, app, method, url, description }) =>
        html`<span class="line"><span class="name">${id}</span>${app && html` <span class="muted">· app ${app}</span>`}</span>
          <span class="sub line mono" title="${url}">${method} ${url}</span>
          ${description && html`<span class="sub clamp">${description}</span>`}`,
    },
    { title: "Status", cell: ({ paused }) => (paused ? badge("paused") : pill("good", "success", "active")) },
    {
      title: "Limits",
      cell: ({ timeout_secs, max_concurrency }) =>
        html`${duration(timeout_secs * 1000)} timeout${max_concurrency && html`<span class="sub">${number(max_concurrency)} at once</span>`}`,
    },
    { title: "Schedules", cell: ({ schedules }) => number(schedules, USAGE_CAP) },
    { title: "Failures", cell: failures },
    { title: "Actions", look: "end", cell: (row) => html`<div class="actions">${actions(visit, row)}</div>` },
  ];
}

function actions(visit: Visit, { id, paused, schedules, schedule_id, failed }: Row): Content {
  const to = (action: string): string =>
    href(visit, `/workflows/${encodeURIComponent(id)}/${action}`, { page: visit.query.get("page") });
  const itsSchedules =
    schedules === 1 ? href(visit, `/schedules/${schedule_id}`) : href(visit, "/schedules", { workflowId: id });
  return [
    mayWrite(visit) &&
      failed > 0 &&
      confirmButton(
        { label: "Retry all failed", icon: "retry", to: to("retry") },
        {
          title: `Retry ${counted(failed, "failed execution", USAGE_CAP)}?`,
          text: `Each is sent to ${id} again, under its own webhook-id. Those of cancelled schedules are left out.`,
          yes: "Retry them",
        },
      ),
    schedules > 0 && linkButton({ label: "Schedules", icon: "schedules", to: itsSchedules }),
    can(visit.caller, "workflows:write") &&
      postButton(
        paused
          ? { label: "Resume", icon: "play", to: to("resume") }
          : { label: "Pause", icon: "pause", to: to("pause") },
      ),
  ];
}
