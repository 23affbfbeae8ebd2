import { html } from "hono/html";
import type { Warning } from "../../contract/warnings.js";
import { type Arrival, type Content, href, type Query, redirect } from "../visit.js";
import { icon } from "./icons.js";
import { warningsQuery } from "./warnings.js";
import { counted } from "./words.js";

/** The address carries only a name from this table, so a link cannot put words in the dashboard's mouth. */
const MESSAGES = {
  created: "Schedule created.",
  saved: "Schedule saved.",
  unchanged: "Nothing was changed.",
  paused: "Schedule paused.",
  skipped: "That run will be skipped.",
  moved: "That run was moved.",
  restored: "Restored.",
  snoozed: "Schedule snoozed.",
  unsnoozed: "The snooze was taken back.",
  resumed: "Schedule resumed.",
  cancelled: "Schedule cancelled.",
  deleted: "Schedule deleted.",
  triggered: "Run queued.",
  "triggered-waits": "Run queued. It starts when the earlier run has finished.",
  retried: "Retry queued.",
  signalled: "Signal sent.",
  woken: "That step is over.",
  "execution-cancelled": "Execution cancelled.",
  "workflow-created": "Workflow created.",
  "workflow-saved": "Workflow saved.",
  "workflow-deleted": "Workflow deleted.",
  "secret-rotated": "Secret rotated. The old one signs too, for 24 hours.",
  "workflow-paused": "Workflow paused. Its deliveries wait until you resume it.",
  "workflow-resumed": "Workflow resumed.",
  "calendar-saved": "Calendar saved.",
  "calendar-deleted": "Calendar deleted.",
  "retried-none": "Nothing to retry. Executions of cancelled schedules never run again.",
  "retried-all": "Retrying #.",
  "retried-some": "Retrying #. More have failed: retry again for the rest.",
};

export type Done = keyof typeof MESSAGES;

/** Sends the browser on to a page that says what was done. */
export function finish(arrival: Arrival, path: string, done: Done, query: Query = {}): Response {
  return redirect(href(arrival, path, { ...query, done }));
}

/** Like `finish`, for a write that may have answered warnings. */
export async function finishSaving(
  arrival: Arrival,
  path: string,
  done: Done,
  warnings?: Warning[],
): Promise<Response> {
  return finish(arrival, path, done, await warningsQuery(arrival, warnings));
}

export function toast({ query }: Arrival): Content {
  const done = query.get("done") ?? "";
  if (!Object.hasOwn(MESSAGES, done)) return null;
  const message = MESSAGES[done as Done].replace("#", counted(Number(query.get("count")) || 0, "execution"));
  return html`<p class="toast" role="status">${icon("success")}${message}</p>`;
}
