import { html } from "hono/html";
import type { Event, EventAction } from "../../contract/events.js";
import { listEvents } from "../../operations/events.js";
import { type Html, here, href, type Visit } from "../visit.js";
import { card } from "./blocks.js";
import { fieldName } from "./plain-words.js";
import { relative, time } from "./time.js";
import { number } from "./words.js";

const SHOWN = 5;
const MOST_SHOWN = 200;
const DEEDS: Record<EventAction, string> = {
  create: "Created",
  update: "Changed",
  pause: "Paused",
  resume: "Resumed",
  cancel: "Cancelled",
  delete: "Deleted",
  trigger: "Run now",
  backfill: "Backfilled",
  skip: "Skipped a run",
  move: "Moved a run",
  snooze: "Snoozed",
  cancel_execution: "Cancelled a run",
  retry_execution: "Retried a run",
  unskip: "Undid a skip",
  unmove: "Undid a move",
  unsnooze: "Undid the snooze",
  erase: "Erased a scope",
};
const DOORS = {
  api: "the API",
  dashboard: "the dashboard",
  mcp: "MCP",
  mastra: "Mastra's API",
  transaction: "an app's transaction",
};

/** Who changed a schedule or a workflow, when and why. */
export async function changesCard(
  visit: Visit,
  subject: { schedule_id: number } | { workflow_id: string },
): Promise<Html> {
  const limit = visit.query.has("changes") ? MOST_SHOWN : SHOWN;
  const { events, total } = await listEvents(visit, { ...subject, limit });
  const more =
    limit === SHOWN
      ? html`<a class="link" href="${here(visit, { changes: "more" })}#changes">Show more</a>`
      : html`<span class="sub">The latest ${limit} of ${number(total)}</span>`;
  const list =
    events.length > 0
      ? html`<ol class="feed">${events.map((event) => item(visit, event))}</ol>`
      : html`<p class="note">None is on record.</p>`;
  return html`<div id="changes" class="stack">${card("Changes", list, total > limit && more)}</div>`;
}

function item(visit: Visit, event: Event): Html {
  const { id, at, action, execution_id, actor, door, fields, reason } = event;
  const who = !actor
    ? "Tickless"
    : actor.key_id === "root"
      ? "the root key"
      : html`<bdi title="${actor.key_id}">${actor.name}</bdi>`;
  return html`<li data-key="${id}">
    <div><span class="name">${DEEDS[action] ?? action}${fields.length > 0 && ` ${fields.map(fieldName).join(", ").toLowerCase()}`}</span>
      ${execution_id && html`<a class="sub line mono" href="${href(visit, "/executions", { q: execution_id })}">${execution_id}</a>`}
      <span class="sub">by ${who}${door && `, through ${DOORS[door]}`}</span>${reason && html`<q>${reason}</q>`}</div>
    <div>${time(visit, at)}<span class="sub">${relative(visit, at)}</span></div>
  </li>`;
}
