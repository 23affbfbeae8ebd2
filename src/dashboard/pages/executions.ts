import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { ExecutionFilter } from "../../contract/executions.js";
import { oneOf } from "../../contract/fields.js";
import { EXECUTION_STATUSES } from "../../contract/vocabulary.js";
import { listExecutions } from "../../operations/executions/executions.js";
import { nameSchedules } from "../../operations/monitoring/overview.js";
import { COUNTED } from "../../operations/monitoring/trouble.js";
import { suggestWorkflows, withAddresses } from "../../operations/workflows/overview.js";
import { ADDRESS_FILTERS, readFilter, readPage } from "../filters.js";
import { empty, heading } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { executionTable } from "../ui/execution-table.js";
import { badFilter, filterBar, noMatch, statusTabs } from "../ui/lists.js";
import { isOpen } from "../ui/status.js";
import { type Content, href, orRefusal, type Page, type Visit } from "../visit.js";

/** `only` lists the runs behind one of the counts on other pages. */
const Filter = ExecutionFilter.extend({ ...ADDRESS_FILTERS, only: oneOf(COUNTED).optional() });

export async function executionsPage(visit: Visit): Promise<Page> {
  const [workflows, list] = await Promise.all([suggestWorkflows(visit), orRefusal(() => readList(visit))]);
  const isRefused = list instanceof TicklessError;
  const body = html`${heading("Executions", { below: "Every run that has fallen due, newest first." })}
    ${filterBar(visit, "Search by label, key, URL or webhook-id", Object.keys(Filter.shape), workflows)}
    <div class="card">${statusTabs(visit, EXECUTION_STATUSES)}${isRefused ? badFilter(visit, list) : list.content}</div>`;
  return { title: "Executions", body, status: isRefused ? 400 : 200, isLive: !isRefused && list.isLive };
}

async function readList(visit: Visit): Promise<{ content: Content; isLive?: boolean }> {
  const filter = readFilter(visit, Filter);
  const page = await listExecutions(
    visit,
    { ...(await withAddresses(visit, filter)), ...readPage(visit) },
    filter.only,
  );
  if (page.executions.length === 0) {
    const next = linkButton({ label: "Go to schedules", to: href(visit, "/schedules") });
    const text = "Each time a schedule fires, the run shows here with your endpoint's answer.";
    return { content: noMatch(visit, filter) ?? empty("executions", "Nothing has run yet", text, next) };
  }
  const ids = page.executions.map(({ schedule_id }) => schedule_id);
  const content = executionTable(visit, page, await nameSchedules(visit, ids), true);
  return { content, isLive: page.executions.some(isOpen) };
}
