import { html } from "hono/html";
import { linkButton, postButton, type Question } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { here, href, type Page, pagePath, type Visit } from "../visit.js";

/** Asks before an action is carried out. Only the server knows what it would do now: the page may be old. */
export function questionPage(visit: Visit, { title, text, yes }: Question): Page {
  const back = linkButton({ label: "Go back", to: href(visit, pagePath(visit)) });
  const agree = postButton({ label: yes, look: "primary", to: here(visit, { confirmed: "yes" }) });
  const body = html`<div class="card"><div class="empty"><span class="emblem">${icon("missed")}</span>
    <h1>${title}</h1><p>${text}</p><div class="actions">${back}${agree}</div></div></div>`;
  return { title, body };
}
