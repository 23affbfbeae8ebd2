import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { readText } from "../../http/request.js";
import { authenticate } from "../../operations/authenticate.js";
import { can } from "../../operations/caller.js";
import { leaveSession, startSession } from "../session.js";
import { icon } from "../ui/icons.js";
import { type Arrival, href, orRefusal, type Page, redirect } from "../visit.js";

const MAX_FORM_BYTES = 16 * 1024;

export function signInPage(arrival: Arrival): Page {
  return form(arrival);
}

export async function signIn(arrival: Arrival): Promise<Page | Response> {
  const typed = new URLSearchParams(await readText(arrival.request, MAX_FORM_BYTES)).get("key") ?? "";
  // Keys are pasted from a header or an .env file, with what surrounds them there.
  const key = typed.trim().replace(/^(?:Bearer\s+|TICKLESS_API_KEY=)?(["']?)(.*)\1$/, "$2");
  if (!key) return { ...form(arrival, "Paste an API key."), status: 400 };
  const caller = await orRefusal(() => authenticate(arrival, key));
  if (caller instanceof TicklessError) return { ...form(arrival, caller.message), status: caller.status };
  if (!can(caller, "schedules:read")) {
    return { ...form(arrival, "This key lacks the permission schedules:read. Use one that has it."), status: 403 };
  }
  return redirect(href(arrival, nextPath(arrival)), { "set-cookie": await startSession(arrival, caller) });
}

export async function signOut(arrival: Arrival): Promise<Response> {
  return redirect(href(arrival, "/sign-in"), { "set-cookie": await leaveSession(arrival) });
}

/** Only a page of the dashboard, however the address was made. */
function nextPath({ query, settings }: Arrival): string {
  const root = `${new URL(settings.url).origin}/dashboard`;
  const next = query.get("next") ?? "";
  const address = next.startsWith("/") ? new URL(root + next).href : root;
  return address.startsWith(`${root}/`) ? address.slice(root.length) : "";
}

function form(arrival: Arrival, error?: string): Page {
  const body = html`<form class="card sign-in" method="post" action="${href(arrival, "/sign-in", { next: nextPath(arrival) })}">
    <h1>Sign in</h1>
    <p class="below">to ${new URL(arrival.settings.url).host}</p>
    <div class="field">
      <label for="key">API key</label>
      <input id="key" name="key" type="password" autocomplete="current-password" required autofocus aria-invalid="${String(!!error)}" aria-describedby="key-note">
      <div id="key-note">
        ${error && html`<p class="error" role="alert">${icon("failed")}${error}</p>`}
        <p class="hint">The value of <code>TICKLESS_API_KEY</code>, or a key made with <code>npx tickless keys create</code>.</p>
      </div>
    </div>
    <button class="button primary">Sign in</button>
  </form>`;
  return { title: "Sign in", body };
}
