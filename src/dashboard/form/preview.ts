import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import type { PreviewResult } from "../../contract/schedules.js";
import { icon } from "../ui/icons.js";
import { relative, time, zoneTime } from "../ui/time.js";
import type { Html, Visit } from "../visit.js";

/** Null while no timing has been typed. */
export type Outlook = PreviewResult | TicklessError | null;

export function previewPanel(visit: Visit, outlook: Outlook): Html {
  if (!outlook) return html`<p class="note">Type a timing, and its next five fire times show here.</p>`;
  if (outlook instanceof TicklessError) return html`<p class="note error">${icon("missed")}${outlook.message}</p>`;
  const fires = outlook.next.map(
    (instant) =>
      html`<li><div>${time(visit, instant, "day")}${zoneTime(visit, instant, outlook.timezone)}</div><div class="muted">${relative(visit, instant)}</div></li>`,
  );
  return html`<p class="meaning">${outlook.description}</p>
    ${fires.length > 0 ? html`<ol class="feed">${fires}</ol>` : html`<p class="note">It has no fire ahead.</p>`}`;
}
