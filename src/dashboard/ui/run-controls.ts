/** How one run ahead is marked, and the buttons that skip, move and restore it. */
import { html } from "hono/html";
import type { Occurrence } from "../../contract/occurrences.js";
import type { Warning } from "../../contract/warnings.js";
import { type Arrival, type Content, href, mayWrite, type Query, type Visit } from "../visit.js";
import { confirmButton, linkButton, postButton } from "./controls.js";
import { time } from "./time.js";
import { type Done, finish } from "./toast.js";
import { warningsQuery } from "./warnings.js";

/** `movedFrom` writes the usual time, in whichever zone the page uses. */
export function runMark(
  { skipped, snoozed, moved_from }: Occurrence,
  movedFrom: (instant: string) => Content,
): Content {
  const words = skipped ? "skipped" : snoozed ? "snoozed" : moved_from && ["moved from ", movedFrom(moved_from)];
  return words && html`<span class="run-mark">${words}</span>`;
}

/** `query.agenda` is the query of the agenda page to come back to. */
export function runControls(visit: Visit, run: Occurrence, query: Query = {}): Content {
  if (!mayWrite(visit)) return null;
  const { schedule_id, scheduled_for: at, skipped, skipped_date, snoozed, moved_from } = run;
  const to = (action: string, more: Query = { at }): string =>
    href(visit, `/schedules/${schedule_id}/${action}`, { ...more, ...query });
  const skip = confirmButton(
    { label: "Skip", icon: "skipped", to: to("skip") },
    { title: "Skip this run?", text: ["The run of ", time(visit, at, "day"), " will not be sent."], yes: "Skip run" },
  );
  const restore = skipped_date
    ? postButton({ label: "Restore the day", icon: "retry", to: to("unskip", { at: skipped_date }) })
    : postButton({ label: "Restore", icon: "retry", to: to("unskip") });
  const mayGoBack = moved_from !== null && Date.parse(moved_from) > visit.now;
  const buttons = skipped
    ? restore
    : [
        mayGoBack && postButton({ label: "Restore", icon: "retry", to: to("unmove") }),
        snoozed
          ? postButton({ label: "Undo snooze", icon: "retry", to: to("unsnooze", {}) })
          : linkButton({ label: "Move…", to: to("move") }),
        skip,
      ];
  return html`<div class="actions">${buttons}</div>`;
}

/** Leads back to the agenda as it was, if the button stood there, and otherwise to the schedule. */
export async function finishOnRun(
  arrival: Arrival,
  { id, warnings }: { id: number; warnings?: Warning[] },
  done: Done,
): Promise<Response> {
  const agenda = arrival.query.get("agenda");
  const query = {
    ...Object.fromEntries(new URLSearchParams(agenda ?? "")),
    ...(await warningsQuery(arrival, warnings)),
  };
  return finish(arrival, agenda ? "/agenda" : `/schedules/${id}`, done, query);
}
