import { html } from "hono/html";
import type { Schedule } from "../../contract/schedules.js";
import { CONTENT_FIELDS } from "../../contract/vocabulary.js";
import { parseWebUrl } from "../../core/destination.js";
import type { Content, Html } from "../visit.js";
import { type IconName, icon } from "./icons.js";
import type { Tone } from "./status.js";

/** A term and its value. One with no value is left out. */
export type Fact = [term: string, value: Content];

const MAX_INDENTED = 300_000;
const MAX_COLOURED = 20_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;
const NOTICE_ICONS = { good: "success", bad: "failed", warn: "missed", busy: "info", plain: "info" } as const;

export function heading(title: Content, more: { badge?: Content; below?: Content; actions?: Content } = {}): Html {
  return html`<header class="heading">
    <div class="heading-text">
      <div class="title"><h1>${title}</h1>${more.badge}</div>
      ${more.below && html`<p class="below">${more.below}</p>`}
    </div>
    ${more.actions && html`<div class="actions">${more.actions}</div>`}
  </header>`;
}

export function card(title: string, body: Content, aside?: Content): Html {
  return html`<section class="card" aria-label="${title}"><header><h2>${title}</h2>${aside}</header>${body}</section>`;
}

export function notice(tone: Tone, title: Content, text?: Content): Html {
  return html`<div class="notice ${tone}">${icon(NOTICE_ICONS[tone])}<div><strong>${title}</strong>${text && html`<p>${text}</p>`}</div></div>`;
}

/** Shows what stands between backticks as code. */
export function withCode(text: string): Content {
  return text.split("`").map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

export function empty(name: IconName, title: string, text: Content, next?: Content): Html {
  return html`<div class="empty"><span class="emblem">${icon(name)}</span><strong>${title}</strong><p>${text}</p>${next}</div>`;
}

/** `tiles` stand side by side at the top of a page, and `facts` fill a card. */
export function facts(list: Fact[], look: "facts" | "tiles" = "facts"): Html {
  const given = list.filter(([, value]) => value || value === 0);
  return html`<dl class="${look}">${given.map(([term, value]) => html`<div><dt>${term}</dt><dd>${value}</dd></div>`)}</dl>`;
}

/** Indenting deep JSON can multiply its size a hundredfold. */
export function jsonText(value: unknown): string {
  const indented = JSON.stringify(value, null, 2);
  return indented.length > MAX_INDENTED ? JSON.stringify(value) : indented;
}

/** Text as it is, and anything else as JSON. It takes focus so that a keyboard can scroll it. */
export function code(value: unknown): Html {
  const text = typeof value === "string" ? value : jsonText(value);
  const isPlain = typeof value === "string" || text.length > MAX_COLOURED;
  return html`<pre tabindex="0"><code>${isPlain ? text : text.split(JSON_TOKEN).map(colour)}</code></pre>`;
}

function colour(token: string, index: number): Content {
  if (index % 2 === 0) return token;
  const kind = token.endsWith(":") ? "name" : token.startsWith('"') ? "text" : "atom";
  return html`<span class="json-${kind}">${token}</span>`;
}

export function contentOf(content: Pick<Schedule, (typeof CONTENT_FIELDS)[number]>): Html {
  const given = CONTENT_FIELDS.filter((field) => content[field] !== null);
  return code(Object.fromEntries(given.map((field) => [field, content[field]])));
}

/** A consumer chose the address, so only http and https become links. */
export function runLink(address: string | null, className = "link"): Content {
  const url = parseWebUrl(address ?? "");
  return (
    url &&
    html`<a class="${className}" href="${url.href}" title="${url.host}" target="_blank" rel="noopener noreferrer">Open run${icon("external")}</a>`
  );
}
