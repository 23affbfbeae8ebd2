import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { ScheduleFilter } from "../../contract/schedules.js";
import { can } from "../../operations/caller.js";
import { searchWorkflows, USAGE_CAP, type WorkflowSummary } from "../../operations/workflows/overview.js";
import { authorizeReading } from "../../operations/workflows/workflows.js";
import { readFilter, readPage } from "../filters.js";
import { empty, heading } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { NEW, workflowPath } from "../ui/links.js";
import { badFilter, type Column, filterBar, noMatch, pager, table } from "../ui/lists.js";
import { NOTHING } from "../ui/time.js";
import { latestFailure, troubleLinks } from "../ui/trouble.js";
import { duration, number } from "../ui/words.js";
import { limitsInWords, workflowBadge, workflowButtons } from "../ui/workflow-parts.js";
import { type Content, href, orRefusal, type Page, type Visit } from "../visit.js";

const Search = ScheduleFilter.pick({ q: true });

export async function workflowsPage(visit: Visit): Promise<Page> {
  authorizeReading(visit);
  const list = await orRefusal(() => readList(visit));
  const isRefused = list instanceof TicklessError;
  const below = "The endpoints that schedules call, those in trouble first.";
  const body = html`${heading("Workflows", { below, actions: newWorkflowButton(visit) })}
    ${filterBar(visit, "Search by id, address or description")}
    <div class="card">${isRefused ? badFilter(visit, list) : list.content}</div>`;
  return { title: "Workflows", body, status: isRefused ? 400 : 200, isLive: !isRefused && list.isLive };
}

async function readList(visit: Visit): Promise<{ content: Content; isLive?: boolean }> {
  const filter = readFilter(visit, Search);
  const { workflows, total } = await searchWorkflows(visit, { q: filter.q ?? undefined, ...readPage(visit) });
  if (workflows.length === 0) {
    const text = "A workflow is an endpoint that schedules call. A schedule that is given a URL makes its own.";
    return {
      content: noMatch(visit, filter) ?? empty("workflows", "No workflows yet", text, newWorkflowButton(visit)),
    };
  }
  return {
    content: [table(columns(visit), workflows), pager(visit, total, { words: ["Previous", "Next"] })],
    isLive: workflows.some(({ trouble }) => trouble?.retrying),
  };
}

function newWorkflowButton(visit: Visit): Content {
  const to = href(visit, `/workflows/${NEW}`);
  return (
    can(visit.caller, "workflows:write") && linkButton({ label: "New workflow", icon: "plus", look: "primary", to })
  );
}

function columns(visit: Visit): Column<WorkflowSummary>[] {
  const query = { from: "list", q: visit.query.get("q"), page: visit.query.get("page") };
  return [
    {
      title: "Workflow",
      look: "main",
      cell: ({ id, app, method, url, description }) =>
        html`<span class="line"><a class="name" href="${href(visit, workflowPath(id))}">${id}</a>${app && html` <span class="muted">· app ${app}</span>`}</span>
          <span class="sub line mono" title="${url}">${method} ${url}</span>
          ${description && html`<span class="sub clamp">${description}</span>`}`,
    },
    { title: "Status", cell: (row) => workflowBadge(row, row.trouble) },
    {
      title: "Limits",
      cell: (row) => [
        `${duration(row.timeout_secs * 1000)} timeout`,
        limitsInWords(row).map((limit) => html`<span class="sub">${limit}</span>`),
      ],
    },
    { title: "Schedules", cell: ({ schedules }) => number(schedules, USAGE_CAP) },
    {
      title: "Trouble",
      look: "wide",
      cell: ({ trouble }) => (trouble ? [troubleLinks(visit, trouble), latestFailure(visit, trouble)] : NOTHING),
    },
    {
      title: "Actions",
      look: "end",
      cell: (row) => html`<div class="actions">${workflowButtons(visit, row, query)}</div>`,
    },
  ];
}
