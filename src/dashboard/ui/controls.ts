import { html } from "hono/html";
import { type Content, type Html, href, mayWrite, type Visit } from "../visit.js";
import { type IconName, icon } from "./icons.js";

interface Button {
  label: string;
  icon?: IconName;
  look?: "primary" | "danger";
  /** Where it leads or posts. */
  to: string;
}

export interface Question {
  title: string;
  text: Content;
  yes: string;
  asksReason?: boolean;
}

function face(button: Button): Content {
  return [button.icon && icon(button.icon), button.label];
}

export function linkButton(button: Button): Html {
  return html`<a class="button ${button.look}" href="${button.to}">${face(button)}</a>`;
}

/** Under this key, pressing a button again before its page has changed does nothing more. */
function onceKey(): Html {
  return html`<input type="hidden" name="idempotency_key" value="${crypto.randomUUID()}">`;
}

export function postButton(button: Button): Html {
  return html`<form method="post" action="${button.to}">${onceKey()}<button class="button ${button.look}">${face(button)}</button></form>`;
}

/** Asks before it posts. A popover needs no script. */
export function confirmButton(button: Button, { title, text, yes, asksReason }: Question): Html {
  const id = `confirm${button.to}`;
  return html`<button class="button ${button.look}" popovertarget="${id}">${face(button)}</button>
    <dialog popover id="${id}" aria-label="${title}">
      <h2>${title}</h2>
      <p>${text}</p>
      <form class="actions" method="post" action="${button.to}">
        ${onceKey()}
        ${asksReason && html`<label class="field">Reason, if you like<input name="reason" maxlength="500" autocomplete="off"></label>`}
        <button class="button" type="button" popovertarget="${id}" popovertargetaction="hide" autofocus>Go back</button>
        <button class="button primary ${button.look}">${yes}</button>
      </form>
    </dialog>`;
}

export function newScheduleButton(visit: Visit, workflowId?: string): Content {
  const to = href(visit, "/schedules/new", { workflowId });
  return mayWrite(visit) && linkButton({ label: "New schedule", icon: "plus", look: "primary", to });
}

export function suggestions(id: string, values: string[]): Html {
  return html`<datalist id="${id}">${values.map((value) => html`<option value="${value}"></option>`)}</datalist>`;
}
