import { html } from "hono/html";
import type { TicklessError } from "../../contract/errors.js";
import { filterValue, PAGE_SIZE, paramOf, readPage } from "../filters.js";
import { type Content, type Html, here, href, type Query, type Visit } from "../visit.js";
import { empty } from "./blocks.js";
import { linkButton, suggestions } from "./controls.js";
import { icon } from "./icons.js";
import { inPlainWords } from "./plain-words.js";
import { number, sentence } from "./words.js";

export interface Column<Row> {
  title: string;
  /** `main` takes the spare room; `wide` wraps, and has a line to itself on a phone; `end` holds links and buttons. */
  look?: "main" | "wide" | "end";
  cell(row: Row): Content;
}

/** Filters that have no control of their own. They come from links, and show as chips. */
const CHIPS = {
  tenant_id: "Tenant",
  workspace_id: "Workspace",
  user_id: "User",
  tag: "Tag",
  schedule_id: "Schedule",
  calendar_id: "Calendar",
  trigger: "Trigger",
  only: "Only",
  from: "From",
  to: "To",
};

/** The lists of a schedule's or a workflow's page lie below its settings, and a link within them should not lose the place. */
function listLink(visit: Visit, changes: Query): string {
  return here(visit, changes) + (visit.path.lastIndexOf("/") > 0 ? "#history" : "");
}

export function table<Row extends object>(columns: Column<Row>[], rows: Row[]): Html {
  const heads = columns.map(({ title, look }) => html`<th scope="col" class="${look}"><span>${title}</span></th>`);
  const cells = (row: Row): Content =>
    columns.map(({ title, look, cell }) => html`<td class="${look}" data-title="${title}">${cell(row)}</td>`);
  return html`<div class="table"><table><thead><tr>${heads}</tr></thead>
    <tbody>${rows.map((row) => html`<tr data-key="${"id" in row && String(row.id)}">${cells(row)}</tr>`)}</tbody></table></div>`;
}

/** `cap` is where the total stops counting. */
export function pager(
  visit: Visit,
  total: number,
  { cap = Number.POSITIVE_INFINITY, words = ["Newer", "Older"] } = {},
): Html {
  const [back = "", on = ""] = words;
  const { offset } = readPage(visit);
  const page = offset / PAGE_SIZE + 1;
  const last = Math.min(offset + PAGE_SIZE, total);
  const hasMore = last < total || (total >= cap && last === offset + PAGE_SIZE);
  return html`<nav class="pager" aria-label="Pages">
    <span>${number(offset + 1)}–${number(last)} of ${number(total, cap)}</span>
    ${page > 1 && linkButton({ label: back, to: listLink(visit, { page: page > 2 ? page - 1 : null }) })}
    ${hasMore && linkButton({ label: on, to: listLink(visit, { page: page + 1 }) })}
  </nav>`;
}

export function statusTabs(visit: Visit, statuses: readonly string[]): Html {
  const chosen = filterValue(visit, "status")?.toLowerCase();
  const tabs = [undefined, ...statuses].map(
    (status) =>
      html`<a href="${listLink(visit, { status, page: null })}" aria-current="${String(status === chosen)}">${sentence(status ?? "all")}</a>`,
  );
  return html`<nav class="tabs" aria-label="Status">${tabs}</nav>`;
}

/** `fields` are those that the page filters by. */
export function filterBar(
  visit: Visit,
  prompt: string,
  fields: string[] = [],
  workflows: string[] = [],
  more: Content = null,
): Html {
  const chips = Object.entries(CHIPS).map(([field, title]) => {
    const value = fields.includes(field) && filterValue(visit, field);
    const without = here(visit, { [field]: null, [paramOf(field)]: null, page: null, cursor: null });
    return (
      value &&
      html`<input type="hidden" name="${paramOf(field)}" value="${value}">
        <a class="chip" href="${without}" aria-label="Remove the filter ${title} ${value}">${title}: ${value}${icon("close")}</a>`
    );
  });
  const status = filterValue(visit, "status");
  const byWorkflow = html`<label class="search narrow">${icon("workflows")}<input name="workflowId" value="${filterValue(visit, "workflow_id")}" list="workflows" aria-label="Workflow" placeholder="Any workflow or URL" autocomplete="off"></label>`;
  return html`<form class="filters" role="search" action="${href(visit, visit.path)}">
    <label class="search">${icon("search")}<input type="search" name="q" value="${filterValue(visit, "q")}" aria-label="${prompt}" placeholder="${prompt}"></label>
    ${fields.includes("workflow_id") && [byWorkflow, suggestions("workflows", workflows)]}
    ${status && html`<input type="hidden" name="status" value="${status}">`}
    ${more}<button class="button">Search</button>${chips}
  </form>`;
}

/** For a list that filters or a page number have emptied. Null if there is simply nothing yet. */
export function noMatch(visit: Visit, filter: object): Content {
  if (readPage(visit).offset > 0) {
    const first = linkButton({ label: "First page", to: here(visit, { page: null }) });
    return empty("search", "Nothing on this page", "The list is shorter than that.", first);
  }
  if (!Object.values(filter).some(Boolean)) return null;
  return empty("search", "Nothing matches", "Try other words, or fewer filters.", clearButton(visit));
}

export function badFilter(visit: Visit, { message }: TicklessError): Html {
  return empty("missed", "That filter cannot be used", inPlainWords(message), clearButton(visit));
}

function clearButton(visit: Visit): Html {
  return linkButton({ label: "Clear filters", to: href(visit, visit.path) });
}
