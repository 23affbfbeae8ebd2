import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { ExecutionFilter } from "../../contract/executions.js";
import { type Schedule, ScopeQuery } from "../../contract/schedules.js";
import { EXECUTION_STATUSES } from "../../contract/vocabulary.js";
import { getCalendar } from "../../operations/calendars.js";
import { listExecutions } from "../../operations/executions/executions.js";
import { listRecentRuns } from "../../operations/monitoring/overview.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { findTargets, type Target } from "../../operations/workflows/overview.js";
import { readFilter, readPage } from "../filters.js";
import { card, contentOf, empty, facts, heading, notice } from "../ui/blocks.js";
import { changesCard } from "../ui/changes.js";
import { comingUpCard, pauseNotice } from "../ui/coming-up.js";
import { confirmButton, linkButton, postButton } from "../ui/controls.js";
import { executionTable } from "../ui/execution-table.js";
import { scopeFacts, tagLinks, workflowLink } from "../ui/links.js";
import { noMatch, statusTabs } from "../ui/lists.js";
import { declaredNotice, isLiveSchedule, lastRun, scheduleBadge, timing } from "../ui/schedule-parts.js";
import { isOpen, strip } from "../ui/status.js";
import { nextFire, time } from "../ui/time.js";
import { duration, nameOf, number } from "../ui/words.js";
import { type Content, type Html, href, mayWrite, orRefusal, type Page, redirect, type Visit } from "../visit.js";

const HistoryFilter = ExecutionFilter.pick({ status: true });
const ON_DAY_OFF = { skip: "skip", previous: "the working day before", next: "the working day after" };

export async function schedulePage(visit: Visit, id: string): Promise<Page | Response> {
  const schedule = await orRefusal(() => getSchedule(visit, { id, ...readFilter(visit, ScopeQuery) }));
  if (schedule instanceof TicklessError) {
    if (schedule.code !== "ambiguous_key") throw schedule;
    return redirect(href(visit, "/schedules", { q: id }));
  }
  const filter = readFilter(visit, HistoryFilter);
  const [history, runs, targets, calendar, changes] = await Promise.all([
    listExecutions(visit, { ...filter, ...readPage(visit), schedule_id: schedule.id }),
    listRecentRuns(visit, [schedule.id]),
    findTargets(visit, [schedule]),
    schedule.calendar_id && orRefusal(() => getCalendar(visit, schedule.calendar_id ?? "")),
    changesCard(visit, { schedule_id: schedule.id }),
  ]);
  const target = targets.get(schedule.workflow_id);
  const isHeld = target?.paused && isLiveSchedule(schedule);
  const rows =
    history.executions.length > 0
      ? executionTable(visit, history, [schedule])
      : (noMatch(visit, filter) ?? empty("executions", "No runs yet", firstRunHint(visit, schedule)));
  const title = nameOf(schedule);
  const body = html`${heading(title, {
    badge: scheduleBadge(schedule, target),
    below: [`Schedule ${schedule.id} of the workflow `, workflowLink(visit, schedule.workflow_id)],
    actions: mayWrite(visit) && actions(visit, schedule, target),
  })}
    ${declaredNotice(schedule)}${pauseNotice(visit, schedule)}
    ${!target && notice("plain", "Its workflow has been deleted", "So it cannot run again. Its history stays.")}
    ${isHeld && notice("warn", "Its workflow is paused", ["Scheduled runs wait until ", workflowLink(visit, schedule.workflow_id), " is resumed."])}
    ${facts(
      [
        ["Timing", timing(schedule)],
        ["Next fire", nextFire(visit, schedule.next_run_at, schedule.timezone)],
        ["Last run", lastRun(visit, schedule)],
        ["Recent runs", strip(visit, runs)],
      ],
      "tiles",
    )}
    <div class="pair">${card("Settings", settings(visit, schedule, target, calendar instanceof TicklessError))}${card("Content", contentOf(schedule))}</div>
    ${target ? html`<div class="pair top">${await comingUpCard(visit, schedule)}${changes}</div>` : changes}
    <div id="history">${card("History", [statusTabs(visit, EXECUTION_STATUSES), rows])}</div>`;
  const isLive = schedule.status === "running" || [...history.executions, ...runs].some(isOpen);
  return { title, parent: { title: "Schedules", path: "/schedules" }, body, isLive };
}

function firstRunHint(visit: Visit, { next_run_at, status }: Schedule): string {
  if (status === "cancelled") return "It was cancelled before it ever fired.";
  const when = next_run_at ? "The first shows here when it fires." : "Nothing fires while it is stopped.";
  return mayWrite(visit) ? `${when} To try it at once, press Run now.` : when;
}

function actions(visit: Visit, schedule: Schedule, target: Target | undefined): Content {
  const { status, app } = schedule;
  const to = (action: string): string => href(visit, `/schedules/${schedule.id}/${action}`);
  const mayEdit = !app && isLiveSchedule(schedule);
  return [
    target &&
      status !== "cancelled" &&
      postButton({ label: "Run now", icon: "bolt", look: "primary", to: to("trigger") }),
    (status === "pending" || status === "running") && postButton({ label: "Pause", icon: "pause", to: to("pause") }),
    target &&
      (status === "paused" || status === "failed") &&
      postButton({ label: "Resume", icon: "play", to: to("resume") }),
    mayEdit && linkButton({ label: "Edit", icon: "edit", to: to("edit") }),
    mayEdit &&
      confirmButton(
        { label: "Cancel", icon: "cancelled", look: "danger", to: to("cancel") },
        {
          title: "Cancel this schedule?",
          text: "It never fires again, and cannot be resumed. Its history stays. To stop it for a while, pause it instead.",
          yes: "Cancel schedule",
        },
      ),
    !app &&
      confirmButton(
        { label: "Delete", icon: "trash", look: "danger", to: to("delete") },
        {
          title: "Delete this schedule?",
          text: "The schedule and all its history are removed. This cannot be undone.",
          yes: "Delete schedule",
        },
      ),
  ];
}

function settings(visit: Visit, schedule: Schedule, target: Target | undefined, isCalendarGone: boolean): Html {
  const { key, calendar_id, max_retries, max_runs, run_count } = schedule;
  const seconds = (secs: number | null): Content => !!secs && duration(secs * 1000);
  const firstRetry = schedule.retry_delay_secs > 0 &&
    max_retries !== 0 && [", the first after ", seconds(schedule.retry_delay_secs)];
  return facts([
    ["Address", target?.url && html`<code class="address">${target.url}</code>`],
    ["Rule", schedule.rrule && html`<code class="address">${schedule.rrule}</code>`],
    ["Key", key && html`<code>${key}</code>`],
    ["Tags", tagLinks(visit, schedule.tags)],
    ...scopeFacts(visit, schedule),
    [
      "Calendar",
      isCalendarGone
        ? `${calendar_id}, which has been deleted`
        : calendar_id &&
          html`<a class="quiet" href="${href(visit, "/agenda", { scheduleId: schedule.id })}">${calendar_id}</a>`,
    ],
    ["On a day off", calendar_id && ON_DAY_OFF[schedule.on_day_off ?? "skip"]],
    ["Allowed hours", schedule.allowed_hours],
    ["Retries", [max_retries ?? "Automatic", firstRetry]],
    ["Overlap", schedule.overlap],
    ["Catch up", schedule.catch_up],
    ["Priority", schedule.priority],
    ["Jitter", seconds(schedule.jitter_secs)],
    ["Expires after", seconds(schedule.expires_after_secs)],
    ["Scheduled runs", max_runs ? `${number(run_count)} of ${number(max_runs)}` : number(run_count)],
    ["Created", time(visit, schedule.created_at)],
  ]);
}
