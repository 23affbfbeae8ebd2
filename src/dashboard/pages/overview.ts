import { html } from "hono/html";
import { LIMITS } from "../../contract/limits.js";
import type { Health, Metrics } from "../../contract/status.js";
import { checkHealth } from "../../operations/health.js";
import { getMetrics } from "../../operations/metrics.js";
import * as overview from "../../operations/overview.js";
import { card, empty, facts, heading, notice } from "../ui/blocks.js";
import { hoursTable, latenessChart, outcomesChart } from "../ui/charts.js";
import { newScheduleButton } from "../ui/controls.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { badge, mark, pill } from "../ui/status.js";
import { moment, NOTHING, relative } from "../ui/time.js";
import { counted, duration, nameOf, number } from "../ui/words.js";
import { type Content, type Html, href, type Page, type Query, type Visit } from "../visit.js";
import { noSchedules } from "./schedules.js";

const CAP = LIMITS.countedExecutions;
const HOUR_MS = 3_600_000;

export async function overviewPage(visit: Visit): Promise<Page> {
  // The start of the charts' first hour, so that the list agrees with them.
  const since = (Math.floor(visit.now / HOUR_MS) - 23) * HOUR_MS;
  const [health, metrics, upcoming, failures] = await Promise.all([
    checkHealth(visit),
    getMetrics(visit, {}),
    overview.listUpcoming(visit),
    overview.listLatestFailures(visit, since),
  ]);
  const body = html`${heading("Overview", { below: "The last 24 hours, and what comes next.", actions: newScheduleButton(visit) })}
    ${verdict(visit, health, metrics)}
    ${tiles(visit, health, metrics)}
    ${metrics.total === 0 ? html`<div class="card">${noSchedules(visit)}</div>` : activity(visit, metrics, failures, upcoming)}`;
  return { title: "Overview", body };
}

function executionsLink(visit: Visit, text: string, query: Query): Html {
  return html`<a class="link" href="${href(visit, "/executions", query)}">${text}</a>`;
}

function verdict(visit: Visit, health: Health, { overdue, waiting, outcomes, total }: Metrics): Content {
  const faults = [
    health.status !== "ok" && notice("bad", "The tick is not reporting", health.detail.split("`").map(asCode)),
    overdue > 0 &&
      notice("bad", `${counted(overdue, "execution", CAP)} overdue`, [
        `Not started ${duration(visit.settings.staleThresholdSecs * 1000)} after falling due. `,
        executionsLink(visit, "See what is pending", { status: "pending" }),
      ]),
  ].filter(Boolean);
  if (faults.length > 0 || total === 0) return faults;
  const warnings = [
    outcomes.failed > 0 && `${counted(outcomes.failed, "run")} failed in the last 24 hours.`,
    outcomes.missed > 0 && `${counted(outcomes.missed, "run")} missed in the last 24 hours.`,
    waiting > 0 && `${counted(waiting, "run", CAP)} held back by a paused workflow or a limit.`,
  ].filter(Boolean);
  if (warnings.length > 0) return notice("warn", `${warnings.join(" ")} The tick is running, and nothing is overdue.`);
  return notice("good", "All is well. The tick is running, and nothing is overdue or has failed.");
}

function asCode(text: string, index: number): Content {
  return index % 2 === 1 ? html`<code>${text}</code>` : text;
}

function tiles(visit: Visit, health: Health, metrics: Metrics): Html {
  const { by_status, overdue, waiting, outcomes, lateness_ms } = metrics;
  const tile = (figure: Content, below: Content): Html =>
    html`<span class="figure">${figure}</span><span class="sub">${below}</span>`;
  const ran = outcomes.success + outcomes.failed;
  // Rounded down, so that 100% means that nothing failed.
  const rate = ran > 0 ? `${Math.floor((outcomes.success * 1000) / ran) / 10}%` : NOTHING;
  const runs = `${number(outcomes.failed)} of ${number(ran)}${metrics.outcomes_capped ? "+" : ""} failed`;
  const tick = health.status === "ok" ? mark("success", "Alive") : mark("failed", "Silent");
  const late = (ms: number | null): Content => (ms === null ? NOTHING : duration(ms));
  return facts(
    [
      ["Tick", tile(tick, health.last_tick_at ? `ran ${relative(visit, health.last_tick_at)}` : "none on record")],
      ["Overdue", tile(number(overdue, CAP), `${number(waiting, CAP)} held back`)],
      ["Success rate", tile(rate, ran > 0 ? runs : "no runs")],
      [
        "Lateness p95",
        tile(late(lateness_ms.p95), lateness_ms.p50 === null ? "no runs" : ["p50 ", late(lateness_ms.p50)]),
      ],
      ["Active schedules", tile(number(by_status.pending + by_status.running), `${number(by_status.paused)} paused`)],
    ],
    "tiles",
  );
}

function activity(visit: Visit, { hours }: Metrics, failures: overview.Failure[], upcoming: overview.Upcoming[]): Html {
  const failed =
    failures.length > 0
      ? html`<ul class="feed">${failures.map((failure) => failureItem(visit, failure))}</ul>`
      : empty("success", "Nothing has failed", "Failed and missed runs of the last 24 hours show here.");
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

function failureItem(visit: Visit, { id, schedule, schedule_id, status, error, at, count }: overview.Failure): Html {
  const name = nameOf(schedule ?? { id: schedule_id, label: null, key: null });
  return html`<li>
    <div><a class="name line" href="${href(visit, `/executions/${id}`)}">${name}</a><span class="sub line">${error}</span></div>
    <div>${badge(status)}<span class="sub">${count > 1 && `${number(count, overview.FAILURE_SAMPLE)} times, last `}${relative(visit, at)}</span></div>
  </li>`;
}

function upcomingItem(visit: Visit, { schedule, workflow_id, at, is_held }: overview.Upcoming): Html {
  return html`<li>
    <div><span class="line">${scheduleLink(visit, schedule)}</span><span class="sub line">${workflowLink(visit, workflow_id)}</span></div>
    <div>${is_held ? pill("warn", "paused", "workflow paused") : moment(visit, at, schedule.timezone)}</div>
  </li>`;
}
