import { html } from "hono/html";
import { LIMITS } from "../../contract/limits.js";
import type { HeldRuns } from "../../operations/executions/forecast.js";
import { linkButton, postButton, type Question } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { counted, number } from "../ui/words.js";
import { here, href, type Page, pagePath, type Visit } from "../visit.js";

/** Asks before an action is carried out. Only the server knows what it would do now: the page may be old. */
export function questionPage(visit: Visit, { title, text, yes }: Question): Page {
  const back = linkButton({ label: "Go back", to: href(visit, pagePath(visit)) });
  const agree = postButton({ label: yes, look: "primary", to: here(visit, { confirmed: "yes" }) });
  const body = html`<div class="card"><div class="empty"><span class="emblem">${icon("missed")}</span>
    <h1>${title}</h1><p>${text}</p><div class="actions">${back}${agree}</div></div></div>`;
  return { title, body };
}

/** Says how many of a paused workflow's runs a resume sends, and what becomes of the others. */
export function heldRunsQuestion({ held, expired, skipped, may_give_way }: HeldRuns): Question {
  const sent = held - expired - skipped;
  const all = counted(held, "held run", LIMITS.countedExecutions);
  const share = sent === held ? all : `${sent === 0 ? "none" : number(sent)} of ${all}`;
  const sentences = [
    sent > 0 && "What is sent starts at once, as fast as the workflow's limits allow.",
    skipped > 0 && `It skips ${counted(skipped, "run")}, because “Overlap” says to while an earlier run is unfinished.`,
    expired > 0 && `It records ${counted(expired, "run")} as missed, because the time in “Expires after” has passed.`,
    may_give_way && "An overdue run that waits at a limit may be missed, when “Catch up” prefers a later one.",
  ];
  const title = `Resume, and send ${may_give_way ? "up to " : ""}${share}?`;
  return { title, text: sentences.filter(Boolean).join(" "), yes: "Resume" };
}
