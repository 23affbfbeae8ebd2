import { html } from "hono/html";
import type { Arrival, Content } from "../visit.js";
import { icon } from "./icons.js";
import { counted } from "./words.js";

/** The address carries only a name from this table, so a link cannot put words in the dashboard's mouth. */
const MESSAGES = {
  created: "Schedule created.",
  saved: "Schedule saved.",
  paused: "Schedule paused.",
  resumed: "Schedule resumed.",
  cancelled: "Schedule cancelled.",
  deleted: "Schedule deleted.",
  triggered: "Run queued.",
  retried: "Retry queued.",
  "execution-cancelled": "Execution cancelled.",
  "workflow-paused": "Workflow paused. Its deliveries wait until you resume it.",
  "workflow-resumed": "Workflow resumed.",
  "retried-none": "Nothing to retry. Executions of cancelled schedules never run again.",
  "retried-all": "Retrying #.",
  "retried-some": "Retrying #. More have failed: retry again for the rest.",
};

export type Done = keyof typeof MESSAGES;

export function toast({ query }: Arrival): Content {
  const done = query.get("done") ?? "";
  if (!Object.hasOwn(MESSAGES, done)) return null;
  const message = MESSAGES[done as Done].replace("#", counted(Number(query.get("count")) || 0, "execution"));
  return html`<p class="toast" role="status">${icon("success")}${message}</p>`;
}
