import { html } from "hono/html";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { type Caller, can, canReadWorkflows } from "../../operations/caller.js";
import { assetPaths } from "../assets/index.js";
import { type Arrival, type Html, here, href, type Page, pagePath, type Visit } from "../visit.js";
import { icon } from "./icons.js";
import { time } from "./time.js";
import { toast } from "./toast.js";
import { warningNotices } from "./warnings.js";
import { sentence } from "./words.js";

const SECTIONS = ["overview", "schedules", "agenda", "executions", "workflows"] as const;
const BRAND = html`<span class="logo">${icon("logo")}</span>Tickless`;

export async function render(arrival: Arrival | Visit, page: Page): Promise<Response> {
  const { css, js, svg } = await assetPaths();
  const body =
    "caller" in arrival
      ? frame(arrival, { ...page, body: html`${await warningNotices(arrival)}${page.body}` })
      : html`<main class="gate"><p class="brand">${BRAND}</p>${page.body}</main>`;
  const document = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${page.title} · Tickless</title>
  <link rel="icon" href="${href(arrival, svg)}">
  <link rel="stylesheet" href="${href(arrival, css)}">
  <script type="module" src="${href(arrival, js)}"></script>
</head>
<body>${body}</body>
</html>`;
  return htmlResponse(document, page.status);
}

export async function htmlResponse(content: Html, status = 200): Promise<Response> {
  return new Response(String(await content), { status, headers: { "content-type": "text/html; charset=utf-8" } });
}

function frame(visit: Visit, { title, parent, body, isLive, isForm, status = 200 }: Page): Html {
  const current = visit.path.split("/")[1]?.replace("calendars", "agenda") ?? "overview";
  const links = SECTIONS.filter((name) => name !== "workflows" || canReadWorkflows(visit.caller)).map(
    (name) =>
      html`<a href="${href(visit, name === "overview" ? "" : `/${name}`)}" aria-current="${String(name === current)}">${icon(name)}${sentence(name)}</a>`,
  );
  const crumb =
    parent && html`<a href="${href(visit, parent.path)}">${parent.title}</a><span aria-hidden="true">/</span>`;
  const mayRefresh = !isForm && visit.request.method !== "POST";
  const refreshesItself = mayRefresh && status === 200;
  return html`<a class="skip button" href="#main">Skip to content</a>
<header class="sidebar">
  <a class="brand" href="${href(visit, "")}">${BRAND}</a>
  <nav aria-label="Sections">${links}</nav>
  <div class="account">
    ${account(visit.caller)}
    <form method="post" action="${href(visit, "/sign-out")}"><button class="button bare" title="Sign out" aria-label="Sign out">${icon("leave")}</button></form>
  </div>
</header>
<main id="main" data-live="${String(isLive === true)}" ${visit.request.method === "POST" && html`data-posted-from="${href(visit, pagePath(visit))}"`}>
  <div class="topbar">
    <p class="crumbs">${crumb}<span class="line">${title}</span></p>
    <p class="freshness">
      ${refreshesItself && html`<span class="live" data-refresh hidden></span>`}
      <span>As of ${time(visit, visit.now, "clock")} <span data-viewer-zone>UTC</span></span>
      ${mayRefresh && html`<a class="button bare" href="${here(visit)}" title="Refresh" aria-label="Refresh">${icon("retry")}</a>`}
    </p>
  </div>
  <div class="page">${body}</div>
</main>
${toast(visit)}`;
}

function account(caller: Caller): Html {
  const { keyId, scope } = caller;
  const isWriter = can(caller, "schedules:write") || can(caller, "workflows:write");
  const limits = [
    ...SCOPE_FIELDS.filter((field) => scope[field]).map((field) => `${field.replace("_id", "")} ${scope[field]}`),
    ...(scope.workflow_ids ?? []),
  ].join(", ");
  const name = keyId === "root" ? "Root key" : isWriter ? "API key" : "Read-only key";
  return html`${icon("key")}<p><span class="line">${name}</span><span class="sub line" title="${limits}">${limits || "Whole deployment"}</span></p>`;
}
