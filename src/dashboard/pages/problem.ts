import { html } from "hono/html";
import type { TicklessError } from "../../contract/errors.js";
import { linkButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { inPlainWords } from "../ui/plain-words.js";
import { type Arrival, href, type Page } from "../visit.js";

const TITLES: Record<number, string> = {
  403: "Not allowed",
  404: "Not found",
  500: "Something went wrong",
  503: "Not available right now",
};

const DATABASE_DOWN = "The database did not answer. If you changed something, check whether it was saved.";

export function problemPage(arrival: Arrival, { status, code, message }: TicklessError): Page {
  const title = TITLES[status] ?? "That could not be done";
  const text = code === "database_unavailable" ? DATABASE_DOWN : inPlainWords(message);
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
