import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { type Schedule, ScheduleFilter, type SchedulePage } from "../../contract/schedules.js";
import { SCHEDULE_STATUSES } from "../../contract/vocabulary.js";
import { listRecentRuns, type RecentRun, suggestWorkflows } from "../../operations/overview.js";
import { listSchedules } from "../../operations/read-schedules.js";
import { filterValue, readFilter, readPage } from "../filters.js";
import { cronOf } from "../form/values.js";
import { empty, heading } from "../ui/blocks.js";
import { newScheduleButton } from "../ui/controls.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { badFilter, type Column, filterBar, noMatch, pager, statusTabs, table } from "../ui/lists.js";
import { badge, isOpen, mark, strip } from "../ui/status.js";
import { moment, relative } from "../ui/time.js";
import { withoutZone } from "../ui/words.js";
import { type Content, type Html, href, mayWrite, orRefusal, type Page, type Visit } from "../visit.js";

export async function schedulesPage(visit: Visit): Promise<Page> {
  const [workflows, list] = await Promise.all([suggestWorkflows(visit), orRefusal(() => readList(visit))]);
  const actions = newScheduleButton(visit, filterValue(visit, "workflow_id"));
  const body = html`${heading("Schedules", { below: "Across all workflows, newest first.", actions })}
    ${filterBar(visit, Object.keys(ScheduleFilter.shape), workflows)}
    <div class="card">${statusTabs(visit, SCHEDULE_STATUSES)}${list instanceof TicklessError ? badFilter(visit, list) : list.content}</div>`;
  return { title: "Schedules", body, ...(list instanceof TicklessError ? { status: 400 } : { isLive: list.isLive }) };
}

async function readList(visit: Visit): Promise<{ content: Content; isLive: boolean }> {
  const filter = readFilter(visit, ScheduleFilter);
  const { schedules, total } = await readWholePage(visit, filter);
  if (schedules.length === 0) return { content: noMatch(visit, filter) ?? noSchedules(visit), isLive: false };
  const ids = schedules.map(({ id }) => id);
  const runs = await listRecentRuns(visit, ids);
  return {
    content: [table(columns(visit, runs), schedules), pager(visit, total)],
    isLive: runs.some(isOpen) || schedules.some(({ status }) => status === "running"),
  };
}

/** A list ends early when its content is large, and the rows that it left out would be on no page. */
async function readWholePage(visit: Visit, filter: ScheduleFilter): Promise<SchedulePage> {
  const { limit, offset } = readPage(visit);
  const schedules: Schedule[] = [];
  for (;;) {
    const rest = { limit: limit - schedules.length, offset: offset + schedules.length };
    const { schedules: found, total } = await listSchedules(visit, { ...filter, ...rest });
    schedules.push(...found);
    if (found.length === 0 || schedules.length >= Math.min(limit, total - offset)) return { schedules, total };
  }
}

export function noSchedules(visit: Visit): Html {
  const text = mayWrite(visit)
    ? "A schedule calls your endpoint once, at an interval or by a cron expression. Create one here, or with POST /schedules."
    : "This key can only read. Schedules show here once a key that may write has created one.";
  return empty("schedules", "No schedules yet", text, newScheduleButton(visit));
}

/** Its meaning in words, over the expression and the zone. */
export function timing(schedule: Schedule): Html {
  const cron = cronOf(schedule);
  return html`<span class="words">${withoutZone(schedule.description)}</span>
    <span class="sub">${cron && html`<code class="cron">${cron}</code> `}${schedule.timezone ?? "UTC"}</span>`;
}

export function lastRun(visit: Visit, { last_execution: last }: Schedule): Html {
  if (!last) return html`<span class="muted">Never</span>`;
  return html`<a href="${href(visit, `/executions/${last.id}`)}">${mark(last.status)}</a>
    <span class="sub">${relative(visit, last.scheduled_for)}</span>`;
}

function columns(visit: Visit, runs: RecentRun[]): Column<Schedule>[] {
  const runsOf = ({ id }: Schedule): RecentRun[] => runs.filter(({ schedule_id }) => schedule_id === id);
  return [
    {
      title: "Schedule",
      look: "main",
      cell: (row) =>
        html`<span class="line">${scheduleLink(visit, row)}</span><span class="sub line">${workflowLink(visit, row.workflow_id)}${row.app && " · declared"}</span>`,
    },
    { title: "Timing", look: "wide", cell: timing },
    { title: "Status", cell: (row) => badge(row.status) },
    { title: "Next fire", cell: (row) => moment(visit, row.next_run_at, row.timezone) },
    { title: "Last run", cell: (row) => lastRun(visit, row) },
    { title: "Recent runs", cell: (row) => strip(visit, runsOf(row)) },
  ];
}
