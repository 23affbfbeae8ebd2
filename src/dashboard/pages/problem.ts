import { html } from "hono/html";
import type { TicklessError } from "../../contract/errors.js";
import { linkButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { type Arrival, href, type Page } from "../visit.js";

const TITLES: Record<number, string> = {
  403: "Not allowed",
  404: "Not found",
  500: "Something went wrong",
  503: "Not available right now",
};

/** Where the API's own words name a route or a field of a request. */
const REMEDIES: Partial<Record<TicklessError["code"], string>> = {
  workflow_in_use: "Live schedules use this workflow. Cancel them, or move them to another, first.",
  database_unavailable: "The database did not answer. If you changed something, check whether it was saved.",
};

export function problemPage(arrival: Arrival, { status, code, message }: TicklessError): Page {
  const title = TITLES[status] ?? "That could not be done";
  const text = (REMEDIES[code] ?? message).replace(
    / List them with GET .*$/,
    " It may have been deleted, or lie outside this key's scope.",
  );
  // A refused action leads back to what it was meant for; anything else to its list.
  const [, list = "", item = ""] =
    /^(\/(?:schedules|executions|workflows|calendars))(\/[^/]+(?=\/))?/.exec(arrival.path) ?? [];
  const back = linkButton({
    label: "Go back",
    to: href(arrival, status === 404 || list === "/calendars" ? list : list + item),
  });
  const body = html`<div class="card"><div class="empty"><span class="emblem">${icon("missed")}</span><h1>${title}</h1><p>${text}</p>${back}</div></div>`;
  return { title, status, body };
}
