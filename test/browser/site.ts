import type { Browser, BrowserContextOptions } from "playwright-core";
// Loaded ahead, since virtual time would move on during a slow lazy import.
import "../../src/dashboard/routes.js";
import "../../src/http/rest.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { scenario } from "../support/scenario.js";

/** The scheduler on a virtual clock, behind a loopback port that a browser can open. */
export async function openSite(browser: Browser, { mount = "", env = {}, ...options } = {}) {
  const listener = await listenForRequests();
  const url = listener.url + mount;
  const site = await scenario({ ...options, env: { ...env, TICKLESS_URL: url } });
  const { world } = site;
  listener.serve(async (request) => {
    const { method, headers } = request;
    return world.fetch(request.url, { method, headers: [...headers], body: (await request.text()) || undefined });
  });
  const contexts = [];
  /** Uncaught errors, breaches of the content security policy, and requests to other hosts. */
  const complaints: string[] = [];

  async function openPage(settings: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      timezoneId: "Europe/Berlin",
      viewport: { width: 1360, height: 900 },
      ...settings,
    });
    contexts.push(context);
    const page = await context.newPage();
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && complaints.push(line.text()));
    page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
    const go = (path: string) => page.goto(`${url}/dashboard${path}`);
    /** Clicks a button or link that leads to another page, and waits for that page. */
    const press = (name: string, role: "button" | "link" = "button") =>
      Promise.all([page.waitForEvent("load"), page.getByRole(role, { name, exact: true }).first().click()]);
    async function signIn() {
      await go("/sign-in");
      await page.getByLabel("API key").fill(world.env.TICKLESS_API_KEY);
      await press("Sign in");
    }
    await signIn();
    return { page, go, press, signIn, text: (selector = "main") => page.locator(selector).first().innerText() };
  }

  async function close() {
    for (const context of contexts) await context.close();
    await listener.close();
    await world.close();
  }

  return { ...site, url, complaints, openPage, close };
}
