import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { type Schedule, ScheduleFilter, type SchedulePage } from "../../contract/schedules.js";
import { SCHEDULE_STATUSES } from "../../contract/vocabulary.js";
import { listRecentRuns, type RecentRun } from "../../operations/monitoring/overview.js";
import { listSchedules } from "../../operations/schedules/read.js";
import { findTargets, suggestWorkflows, type Target, withAddresses } from "../../operations/workflows/overview.js";
import { ADDRESS_FILTERS, filterValue, readFilter, readPage } from "../filters.js";
import { heading } from "../ui/blocks.js";
import { newScheduleButton } from "../ui/controls.js";
import { scheduleLink, typedAddress, workflowLink } from "../ui/links.js";
import { badFilter, type Column, filterBar, noMatch, pager, statusTabs, table } from "../ui/lists.js";
import { lastRun, noSchedules, scheduleBadge, timing } from "../ui/schedule-parts.js";
import { isOpen, strip } from "../ui/status.js";
import { nextFire } from "../ui/time.js";
import { type Content, href, orRefusal, type Page, redirect, type Visit } from "../visit.js";

const Filter = ScheduleFilter.extend(ADDRESS_FILTERS);

export async function schedulesPage(visit: Visit): Promise<Page | Response> {
  const q = filterValue(visit, "q");
  if (q && /^exe_[0-9a-f]{28}$/.test(q)) return redirect(href(visit, "/executions", { q }));
  const [workflows, list] = await Promise.all([suggestWorkflows(visit), orRefusal(() => readList(visit))]);
  const actions = newScheduleButton(visit, filterValue(visit, "workflow_id"));
  const body = html`${heading("Schedules", { below: "Across all workflows, newest first.", actions })}
    ${filterBar(visit, "Search by label, key or URL", Object.keys(Filter.shape), workflows)}
    <div class="card">${statusTabs(visit, SCHEDULE_STATUSES)}${list instanceof TicklessError ? badFilter(visit, list) : list.content}</div>`;
  return { title: "Schedules", body, ...(list instanceof TicklessError ? { status: 400 } : { isLive: list.isLive }) };
}

async function readList(visit: Visit): Promise<{ content: Content; isLive: boolean }> {
  const filter = readFilter(visit, Filter);
  const { schedules, total } = await readWholePage(visit, await withAddresses(visit, filter));
  if (schedules.length === 0) return { content: noMatch(visit, filter) ?? noSchedules(visit), isLive: false };
  const ids = schedules.map(({ id }) => id);
  const [runs, targets] = await Promise.all([listRecentRuns(visit, ids), findTargets(visit, schedules)]);
  return {
    content: [table(columns(visit, runs, targets), schedules), pager(visit, total)],
    isLive: runs.some(isOpen) || schedules.some(({ status }) => status === "running"),
  };
}

/** A list ends early when its content is large, and the rows that it left out would be on no page. */
async function readWholePage(visit: Visit, filter: ScheduleFilter): Promise<Pick<SchedulePage, "schedules" | "total">> {
  const { limit, offset } = readPage(visit);
  const schedules: Schedule[] = [];
  for (;;) {
    const rest = { limit: limit - schedules.length, offset: offset + schedules.length };
    const { schedules: found, total } = await listSchedules(visit, { ...filter, ...rest });
    schedules.push(...found);
    if (found.length === 0 || schedules.length >= Math.min(limit, total - offset)) return { schedules, total };
  }
}

function columns(visit: Visit, runs: RecentRun[], targets: Map<string, Target>): Column<Schedule>[] {
  const runsOf = ({ id }: Schedule): RecentRun[] => runs.filter(({ schedule_id }) => schedule_id === id);
  return [
    {
      title: "Schedule",
      look: "main",
      cell: (row) =>
        html`<span class="line">${scheduleLink(visit, row)}</span><span class="sub">${workflowLink(visit, row.workflow_id, typedAddress(targets.get(row.workflow_id)))}${row.app && " · declared"}</span>`,
    },
    { title: "Timing", look: "wide", cell: timing },
    { title: "Status", cell: (row) => scheduleBadge(row, targets.get(row.workflow_id)) },
    { title: "Next fire", cell: (row) => nextFire(visit, row.next_run_at, row.timezone) },
    { title: "Last run", cell: (row) => lastRun(visit, row) },
    { title: "Recent runs", cell: (row) => strip(visit, runsOf(row)) },
  ];
}
