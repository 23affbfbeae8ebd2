import { html } from "hono/html";
import { formatDate, localDate } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Occurrence } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { type Content, type Html, href, mayWrite, orRefusal, type Visit } from "../visit.js";
import { card, notice } from "./blocks.js";
import { linkButton, postButton } from "./controls.js";
import { runControls, runMark } from "./run-controls.js";
import { isLiveSchedule } from "./schedule-parts.js";
import { isOpen } from "./status.js";
import { relative, time, zoneTime } from "./time.js";

const LISTED = 5;

/** A schedule's next runs, and the ways to put them off. */
export async function comingUpCard(visit: Visit, schedule: Schedule): Promise<Html> {
  const { id, status } = schedule;
  const query = { schedule_id: id, limit: LISTED, with_skipped: true, to: "9999-01-01T00:00:00Z" };
  const found = await orRefusal(() => listOccurrences(visit, query));
  const runs = found instanceof TicklessError ? [] : found.occurrences;
  const buttons = [
    status !== "paused" && status !== "cancelled" && { label: "Snooze…", to: href(visit, `/schedules/${id}/snooze`) },
    isLiveSchedule(schedule) && { label: "Pause until…", to: href(visit, `/schedules/${id}/pause-until`) },
  ].filter((button) => button !== false);
  const body = [
    runs.length === 0 && html`<p class="note">${noRunNote(schedule)}</p>`,
    html`<ol class="feed runs">${runs.map((run) => item(visit, run))}${laterChanges(visit, schedule, runs)}</ol>`,
    mayWrite(visit) && buttons.length > 0 && html`<div class="actions foot">${buttons.map(linkButton)}</div>`,
  ];
  const month = html`<a class="link" href="${href(visit, "/agenda", { scheduleId: id })}">Month view</a>`;
  return card("Coming up", body, month);
}

function item(visit: Visit, run: Occurrence): Html {
  const { scheduled_for: at, timezone, skipped } = run;
  return html`<li data-key="${at}">
    <div><span class="${skipped && "is-skipped"}">${time(visit, at, "day")}</span> <span class="away">${relative(visit, at)}</span> ${runMark(run, (from) => time(visit, from))}${zoneTime(visit, at, timezone)}</div>
    ${runControls(visit, run)}
  </li>`;
}

function noRunNote({ next_run_at, last_execution, status, calendar_id }: Schedule): string {
  if (next_run_at) return "Its next run is waiting to start.";
  if (last_execution?.status !== "pending") {
    const isDropped = status === "pending" && calendar_id && !(last_execution && isOpen(last_execution));
    return isDropped ? `No run is planned on a working day of the calendar ${calendar_id}.` : "No run is planned.";
  }
  if (last_execution.waiting_for === "sleep") return "Its last run is sleeping.";
  if (last_execution.waiting_for === "signal") return "Its last run is waiting for a signal.";
  if (last_execution.waiting_for) return "Its last run is held back.";
  return last_execution.started_at ? "Its last run is waiting for a retry." : "Its last run is waiting to start.";
}

/** The skips and moves that the list does not reach. */
function laterChanges(visit: Visit, { id, skips, moves }: Schedule, runs: Occurrence[]): Content {
  const listedUntil = runs.at(-1)?.scheduled_for ?? "";
  const listedDates = runs.flatMap(({ skipped, scheduled_for, timezone }) =>
    skipped ? formatDate(localDate(Date.parse(scheduled_for), timezone ?? "UTC")) : [],
  );
  const row = (text: Content, action: string, at: string): Html => {
    const restore = postButton({
      label: "Restore",
      icon: "retry",
      to: href(visit, `/schedules/${id}/${action}`, { at }),
    });
    return html`<li data-key="${action} ${at}"><div>${text}</div><div class="actions">${mayWrite(visit) && restore}</div></li>`;
  };
  return [
    skips
      .filter((skip) => (skip.includes("T") ? skip > listedUntil : !listedDates.includes(skip)))
      .map((skip) => row(["To be skipped: ", skip.includes("T") ? time(visit, skip) : skip], "unskip", skip)),
    moves
      .filter(({ to }) => to > listedUntil)
      .map(({ from, to }) => row(["Moved from ", time(visit, from), " to ", time(visit, to)], "unmove", to)),
  ];
}

export function pauseNotice(visit: Visit, { status, paused_until, pause_reason, paused_in_bulk }: Schedule): Content {
  if (status !== "paused" || !(paused_until || pause_reason || paused_in_bulk)) return null;
  const end =
    paused_until &&
    html` until ${time(visit, paused_until, "day")}, <span data-fires="${Date.parse(paused_until)}">${relative(visit, paused_until)}</span>`;
  return notice(
    "warn",
    ["Paused", end],
    [pause_reason, pause_reason && " ", paused_in_bulk && "A bulk resume undoes this pause."],
  );
}
