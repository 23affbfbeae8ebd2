import { html } from "hono/html";
import type { Execution, ExecutionPage } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import { storable } from "../../core/json.js";
import type { ScheduleName } from "../../operations/monitoring/overview.js";
import { type Content, type Html, href, type Visit } from "../visit.js";
import { runLink } from "./blocks.js";
import { scheduleLink, workflowLink } from "./links.js";
import { type Column, pager, table } from "./lists.js";
import { plainRunError } from "./plain-words.js";
import { badge, explain, isOpen, publishMark } from "./status.js";
import { NOTHING, time, zoneTime } from "./time.js";
import { duration } from "./words.js";

const ERROR_SHOWN = 300;

export function lateness({ started_at, scheduled_for }: Execution): Content {
  const late = started_at && duration(Math.max(Date.parse(started_at) - Date.parse(scheduled_for), 0));
  return late && html`<span class="sub">+${late}</span>`;
}

/** A schedule's own history, or with `across` the executions of many. */
export function executionTable(visit: Visit, page: ExecutionPage, schedules: ScheduleName[], across = false): Html {
  const scheduleOf = ({ schedule_id }: Execution): ScheduleName | undefined =>
    schedules.find(({ id }) => id === schedule_id);
  const owner: Column<Execution> = {
    title: "Schedule",
    look: "wide",
    cell: (row) => [
      html`<span class="line">${scheduleLink(visit, scheduleOf(row) ?? { id: row.schedule_id, label: null, key: null })}</span>`,
      html`<span class="sub line">${workflowLink(visit, row.workflow_id)}</span>`,
    ],
  };
  const columns: (Column<Execution> | false)[] = [
    { title: "Run id", look: "main", cell: (row) => runCell(visit, row) },
    across && owner,
    { title: "Status", cell: (row) => badge(row.status) },
    { title: "Publish", cell: publishMark },
    {
      title: "Scheduled",
      cell: (row) => [time(visit, row.scheduled_for), zoneTime(visit, row.scheduled_for, scheduleOf(row)?.timezone)],
    },
    !across && { title: "Actual", cell: (row) => [time(visit, row.started_at), lateness(row)] },
    !across && { title: "Started", cell: (row) => startCell(visit, row) },
    { title: "Duration", cell: (row) => (row.duration_ms === null ? NOTHING : duration(row.duration_ms)) },
    page.executions.some(({ run_url }) => run_url) && {
      title: "Link",
      look: "end",
      cell: (row) => runLink(row.run_url),
    },
  ];
  const shown = columns.filter((column) => column !== false);
  return html`${table(shown, page.executions)}${pager(visit, page.total, { cap: LIMITS.countedExecutions })}`;
}

function runCell(visit: Visit, execution: Execution): Html {
  const { id, trigger, error, status } = execution;
  const isFault = status === "failed" || isOpen(execution) || execution.publish_status === "failed";
  const note = [trigger !== "schedule" && `A ${trigger} run.`, explain(visit, execution)].filter(Boolean).join(" ");
  return html`<a class="line name mono" href="${href(visit, `/executions/${id}`)}">${id}</a>
    ${error && html`<span class="sub clamp ${isFault && "fault"}">${plainRunError(storable(error, ERROR_SHOWN))}</span>`}
    ${note && html`<span class="sub">${note}</span>`}`;
}

/** When the latest attempt began, which is when the consumer's run did. */
function startCell(visit: Visit, { attempts, started_at }: Execution): Content {
  const latest = attempts.at(-1);
  return [
    time(visit, latest?.started_at ?? started_at, "clock"),
    latest && latest.attempt > 1 && html`<span class="sub">attempt ${latest.attempt}</span>`,
  ];
}
