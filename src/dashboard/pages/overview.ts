import { html } from "hono/html";
import { LIMITS } from "../../contract/limits.js";
import type { Metrics } from "../../contract/status.js";
import { readTick, type Tick } from "../../operations/monitoring/health.js";
import { getMetrics } from "../../operations/monitoring/metrics.js";
import * as overview from "../../operations/monitoring/overview.js";
import { listTrouble, type Trouble } from "../../operations/monitoring/trouble.js";
import { card, empty, facts, heading, notice, withCode } from "../ui/blocks.js";
import { hoursTable, latenessChart, outcomesChart } from "../ui/charts.js";
import { newScheduleButton } from "../ui/controls.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { metricTiles, tile } from "../ui/metric-tiles.js";
import { plainRunError } from "../ui/plain-words.js";
import { noSchedules } from "../ui/schedule-parts.js";
import { badge, mark, pill } from "../ui/status.js";
import { nextFire, relative } from "../ui/time.js";
import { troubleNotice } from "../ui/trouble.js";
import { counted, duration, nameOf, number } from "../ui/words.js";
import { type Content, type Html, href, type Page, type Query, type Visit } from "../visit.js";

const CAP = LIMITS.countedExecutions;
const TICK_MARKS = {
  alive: mark("success", "Alive"),
  silent: mark("failed", "Silent"),
  unknown: mark("missed", "Unknown"),
  copy: mark("failed", "Stopped"),
};

export async function overviewPage(visit: Visit): Promise<Page> {
  const [tick, metrics, trouble, upcoming, failures] = await Promise.all([
    readTick(visit),
    getMetrics(visit, {}),
    listTrouble(visit),
    overview.listUpcoming(visit),
    overview.listLatestFailures(visit),
  ]);
  const body = html`${heading("Overview", { below: "The last 24 hours, and what comes next.", actions: newScheduleButton(visit) })}
    ${verdict(visit, tick, metrics, trouble)}
    ${facts([["Tick", tickTile(visit, tick)], ...metricTiles(metrics, trouble)], "tiles")}
    ${metrics.total === 0 ? html`<div class="card">${noSchedules(visit)}</div>` : activity(visit, metrics, failures, upcoming)}`;
  return { title: "Overview", body, isLive: metrics.by_status.running > 0 };
}

function executionsLink(visit: Visit, text: string, query: Query): Html {
  return html`<a class="link" href="${href(visit, "/executions", query)}">${text}</a>`;
}

function verdict(visit: Visit, tick: Tick, metrics: Metrics, trouble: Trouble[]): Content {
  const { overdue, waiting, longest_wait_secs, total } = metrics;
  const faults = [
    tick.state === "silent" && notice("bad", "The tick is not reporting", withCode(tick.detail)),
    tick.state === "unknown" && notice("warn", `${visit.wakeups.monitor.wording.keeper} is down`, tick.detail),
    overdue > 0 &&
      notice("bad", `${counted(overdue, "execution", CAP)} overdue`, [
        `Not started ${duration(visit.settings.staleThresholdSecs * 1000)} after falling due. `,
        executionsLink(visit, "See which", { only: "overdue" }),
      ]),
    troubleNotice(visit, trouble),
    waiting > 0 &&
      notice("warn", `${counted(waiting, "run", CAP)} held back by a paused workflow or a limit`, [
        `The oldest has waited ${duration((longest_wait_secs ?? 0) * 1000)}. `,
        executionsLink(visit, "See which", { only: "waiting" }),
      ]),
  ].filter(Boolean);
  if (faults.length > 0 || total === 0 || tick.state === "copy") return faults;
  return html`<div class="if-fresh">${notice("good", "All is well. The tick is running, and nothing is overdue or has failed.")}</div>
    <div class="if-stale">${notice("plain", "This page has stopped updating, so it cannot tell whether anything is wrong now.")}</div>`;
}

function tickTile(visit: Visit, { state, lastAt }: Tick): Html {
  if (state === "copy") return tile(TICK_MARKS[state], "the database is a copy");
  if (state === "unknown") return tile(TICK_MARKS[state], `${visit.wakeups.monitor.wording.keeper} did not answer`);
  return tile(TICK_MARKS[state], lastAt === null ? "none on record" : `ran ${relative(visit, lastAt)}`);
}

function activity(visit: Visit, { hours }: Metrics, failures: overview.Failure[], upcoming: overview.Upcoming[]): Html {
  const failed =
    failures.length > 0
      ? html`<ul class="feed">${failures.map((failure) => failureItem(visit, failure))}</ul>`
      : empty("success", "No run has ended badly", "Failed, missed and skipped runs of the last 24 hours show here.");
  const next =
    upcoming.length > 0
      ? html`<ul class="feed">${upcoming.map((fire) => upcomingItem(visit, fire))}</ul>`
      : empty("schedules", "Nothing is coming up", "Resume a paused schedule, or create a new one.");
  return html`<div class="pair">${card("Outcomes", outcomesChart(hours))}${card("Lateness", latenessChart(hours))}</div>
    <div class="pair">
      ${card("Failed lately", failed, executionsLink(visit, "All failures", { status: "failed" }))}
      ${card("Fires next", next, html`<a class="link" href="${href(visit, "/schedules")}">All schedules</a>`)}
    </div>
    ${hoursTable(visit, hours)}`;
}

function failureItem(visit: Visit, failure: overview.Failure): Html {
  const { id, schedule, schedule_id, workflow_id, status, error, at, count } = failure;
  const name = nameOf(schedule ?? { id: schedule_id, label: null, key: null });
  return html`<li data-key="${schedule_id}">
    <div><a class="name line" href="${href(visit, `/executions/${id}`)}">${name}</a><span class="sub line">${workflowLink(visit, workflow_id)} · ${error && plainRunError(error)}</span></div>
    <div>${badge(status)}<span class="sub">${count > 1 && `${number(count)} times, last `}${relative(visit, at)}</span></div>
  </li>`;
}

function upcomingItem(visit: Visit, { schedule, workflow_id, at, is_held, kind }: overview.Upcoming): Html {
  return html`<li data-key="${schedule.id}">
    <div><span class="line">${scheduleLink(visit, schedule)}</span><span class="sub line">${workflowLink(visit, workflow_id)}${kind === "retry" && " · a retry"}</span></div>
    <div>${is_held ? pill("warn", "paused", "workflow paused") : nextFire(visit, at, schedule.timezone)}</div>
  </li>`;
}
