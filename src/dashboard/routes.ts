import type { Context, Hono } from "hono";
import { html } from "hono/html";
import { TicklessError } from "../contract/errors.js";
import { storable } from "../core/json.js";
import type { AppEnv } from "../http/env.js";
import { toRefusal } from "../http/problem.js";
import { watchForCopy } from "../operations/database-copy.js";
import { ACTIONS, onPress } from "./actions.js";
import { serveAsset } from "./assets/index.js";
import { calendarForm } from "./form/calendar-form.js";
import { moveForm, pauseForm, snoozeForm } from "./form/put-off-forms.js";
import { editSchedule, newSchedule } from "./form/schedule-form.js";
import { signalForm } from "./form/signal-form.js";
import { workflowForm } from "./form/workflow-form.js";
import { agendaPage } from "./pages/agenda.js";
import { calendarsPage } from "./pages/calendars.js";
import { executionPage } from "./pages/execution.js";
import { executionsPage } from "./pages/executions.js";
import { overviewPage } from "./pages/overview.js";
import { problemPage } from "./pages/problem.js";
import { schedulePage } from "./pages/schedule.js";
import { schedulesPage } from "./pages/schedules.js";
import { signIn, signInPage, signOut } from "./pages/sign-in.js";
import { secretPage, workflowPage } from "./pages/workflow.js";
import { workflowsPage } from "./pages/workflows.js";
import { enterSession, requireSameOrigin } from "./session.js";
import { notice, withCode } from "./ui/blocks.js";
import { render } from "./ui/layout.js";
import { NEW } from "./ui/links.js";
import { type Arrival, href, type Page, pagePath, redirect, type Visit } from "./visit.js";

type Handler<From> = (from: From, id: string) => Page | Response | Promise<Page | Response>;
type Route = (c: Context<AppEnv>) => Promise<Response>;

const ROOT = "/dashboard";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  // Not no-referrer, under which browsers post with `Origin: null`.
  "referrer-policy": "same-origin",
  "x-robots-tag": "noindex",
  "cache-control": "no-store",
};

export function routes(router: Hono<AppEnv>): void {
  router.use(async (c, next) => {
    await next();
    for (const [name, value] of Object.entries(HEADERS)) if (!c.res.headers.has(name)) c.res.headers.set(name, value);
  });
  router.get(`${ROOT}/assets/:id`, open(serveAsset));
  router.get(`${ROOT}/sign-in`, open(signInPage));
  router.post(`${ROOT}/sign-in`, open(signIn));
  router.post(`${ROOT}/sign-out`, open(signOut));

  router.get(ROOT, signedIn(overviewPage));
  router.get(`${ROOT}/schedules`, signedIn(schedulesPage));
  router.on(["GET", "POST"], `${ROOT}/schedules/new`, signedIn(newSchedule));
  router.get(`${ROOT}/schedules/:id`, signedIn(schedulePage));
  router.on(["GET", "POST"], `${ROOT}/schedules/:id/edit`, signedIn(editSchedule));
  router.on(["GET", "POST"], `${ROOT}/schedules/:id/move`, signedIn(moveForm));
  router.on(["GET", "POST"], `${ROOT}/schedules/:id/snooze`, signedIn(snoozeForm));
  router.on(["GET", "POST"], `${ROOT}/schedules/:id/pause-until`, signedIn(pauseForm));
  router.get(`${ROOT}/agenda`, signedIn(agendaPage));
  router.get(`${ROOT}/calendars`, signedIn(calendarsPage));
  router.on(["GET", "POST"], `${ROOT}/calendars/${NEW}`, signedIn(calendarForm));
  router.on(["GET", "POST"], `${ROOT}/calendars/:id/edit`, signedIn(calendarForm));
  router.get(`${ROOT}/executions`, signedIn(executionsPage));
  router.get(`${ROOT}/executions/:id`, signedIn(executionPage));
  router.on(["GET", "POST"], `${ROOT}/executions/:id/signal`, signedIn(signalForm));
  router.get(`${ROOT}/workflows`, signedIn(workflowsPage));
  router.on(["GET", "POST"], `${ROOT}/workflows/${NEW}`, signedIn(workflowForm));
  router.get(`${ROOT}/workflows/:id`, signedIn(workflowPage));
  router.get(`${ROOT}/workflows/:id/secret`, signedIn(secretPage));
  router.on(["GET", "POST"], `${ROOT}/workflows/:id/edit`, signedIn(workflowForm));
  for (const [path, action] of Object.entries(ACTIONS)) router.post(ROOT + path, signedIn(onPress(action)));
  router.all("*", signedIn(noSuchPage));
}

function noSuchPage(): never {
  throw new TicklessError("not_found", "There is no such page.");
}

function open(handle: Handler<Arrival>): Route {
  return (c) => {
    const { env, req } = c;
    const query = new URL(req.url).searchParams;
    const arrival = { ...env, request: req.raw, path: req.path.slice(ROOT.length), query, now: env.clock.now() };
    return answer(arrival, () => {
      if (req.method === "POST") requireSameOrigin(arrival);
      return handle(arrival, storable(req.param("id") ?? ""));
    });
  };
}

function signedIn(handle: Handler<Visit>): Route {
  return open(async (arrival, id) => {
    const [visit, copyWarnings] = watchForCopy(await enterSession(arrival));
    return answer(visit, async () => {
      const page = await handle(visit, id);
      if (page instanceof Response) return page;
      const notices = copyWarnings().map(({ detail }) => notice("bad", "Nothing is being sent", withCode(detail)));
      return { ...page, body: html`${notices}${page.body}` };
    });
  });
}

async function answer(arrival: Arrival | Visit, work: () => ReturnType<Handler<Arrival>>): Promise<Response> {
  try {
    const result = await work();
    return result instanceof Response ? result : await render(arrival, result);
  } catch (error) {
    const refusal = toRefusal(error, arrival.log);
    if (refusal.code !== "unauthorized") return render(arrival, problemPage(arrival, refusal));
    return redirect(href(arrival, "/sign-in", { next: pagePath(arrival) }));
  }
}
