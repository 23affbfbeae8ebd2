import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import type { Occurrence } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { type Content, type Html, href, mayWrite, orRefusal, type Visit } from "../visit.js";
import { card, notice } from "./blocks.js";
import { confirmButton, linkButton } from "./controls.js";
import { isLiveSchedule } from "./schedule-parts.js";
import { relative, time, zoneTime } from "./time.js";

const LISTED = 5;

/** A schedule's next runs, and the ways to put them off. */
export async function comingUpCard(visit: Visit, schedule: Schedule): Promise<Html> {
  const { id, status, skips } = schedule;
  const query = { schedule_id: id, limit: LISTED, to: "9999-01-01T00:00:00Z" };
  const found = await orRefusal(() => listOccurrences(visit, query));
  const runs = found instanceof TicklessError ? [] : found.occurrences;
  const buttons = [
    status !== "paused" && status !== "cancelled" && { label: "Snooze…", to: href(visit, `/schedules/${id}/snooze`) },
    isLiveSchedule(schedule) && { label: "Pause until…", to: href(visit, `/schedules/${id}/pause-until`) },
  ].filter((button) => button !== false);
  const body = [
    runs.length > 0
      ? html`<ol class="feed">${runs.map((run) => item(visit, run))}</ol>`
      : html`<p class="note">${schedule.next_run_at ? "Its next run is waiting to start." : "No run is planned."}</p>`,
    skips.length > 0 &&
      html`<p class="note">To be skipped: ${skips.map((skip, index) => [index > 0 && "; ", skip.includes("T") ? time(visit, skip) : skip])}</p>`,
    mayWrite(visit) && buttons.length > 0 && html`<div class="actions foot">${buttons.map(linkButton)}</div>`,
  ];
  const month = html`<a class="link" href="${href(visit, "/agenda", { scheduleId: id })}">Month view</a>`;
  return card("Coming up", body, month);
}

function item(visit: Visit, { schedule_id, scheduled_for: at, timezone, snoozed }: Occurrence): Html {
  const skip = confirmButton(
    { label: "Skip", icon: "skipped", to: href(visit, `/schedules/${schedule_id}/skip`, { at }) },
    { title: "Skip this run?", text: ["The run of ", time(visit, at, "day"), " will not be sent."], yes: "Skip run" },
  );
  return html`<li data-key="${at}">
    <div>${time(visit, at, "day")} <span class="away">${relative(visit, at)}${snoozed && ", snoozed"}</span>${zoneTime(visit, at, timezone)}</div>
    <div>${mayWrite(visit) && skip}</div>
  </li>`;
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
