import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
// Loaded ahead, since virtual time would move on during a slow lazy import.
import "../../src/dashboard/routes.js";
import "../../src/http/rest.js";
import { LOOPBACK, listenForRequests } from "../../src/local/loopback.js";
import { scenario } from "../support/scenario.js";
import { launchChromium } from "./chromium.js";

/** Shares a browser among a file's tests. What it returns starts a site for one test, with a page signed in. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  return async (options = {}, settings: BrowserContextOptions = {}) => {
    const site = await openSite(options);
    const context = await browser.newContext({
      timezoneId: "Europe/Berlin",
      viewport: { width: 1360, height: 900 },
      ignoreHTTPSErrors: true,
      ...settings,
    });
    /** Uncaught errors, breaches of the content security policy, and requests to other hosts. */
    const complaints: string[] = [];
    onTestFinished(async () => {
      await context.close();
      await site.close();
      expect(complaints).toEqual([]);
    });
    const page = await context.newPage();
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && complaints.push(line.text()));
    page.on("request", (request) => request.url().startsWith(site.url) || complaints.push(request.url()));
    await page.addInitScript(`addEventListener("pageshow", ({ persisted }) => {
      if (persisted) localStorage.restores = Number(localStorage.restores ?? 0) + 1;
    })`);
    const driver = drive(page, site);
    await driver.signIn();
    return { ...site, ...driver, newTab: async () => drive(await context.newPage(), site) };
  };
}

function drive(page, { url, world }) {
  const go = (path: string) => page.goto(`${url}/dashboard${path}`);
  /** Clicks a button or link that leads to another page, and waits for that page. */
  async function press(name: string, role: "button" | "link" = "button") {
    await Promise.all([page.waitForEvent("load"), click(name, role)]);
  }
  /** A button takes no click in its first half second, which a test need not wait out. */
  async function click(name: string, role: "button" | "link" = "button") {
    const target = page.getByRole(role, { name, exact: true }).first();
    await target.evaluate((element) => element.getAnimations().map((animation) => animation.finish()));
    await target.click();
  }
  return {
    page,
    go,
    press,
    click,
    text: (selector = "main") => page.locator(selector).first().innerText(),
    async signIn(key = world.env.TICKLESS_API_KEY) {
      await go("/sign-in");
      await page.getByLabel("API key").fill(key);
      await press("Sign in");
    },
    /** A page from the back/forward cache fires no load event, so this waits for what it should show. */
    async back(read, expected) {
      const left = await page.evaluate("performance.timeOrigin");
      await page.evaluate("history.back()");
      await expect.poll(() => page.evaluate("performance.timeOrigin")).not.toBe(left);
      await expect.poll(read).toBe(expected);
      await page.waitForLoadState();
    },
    /** How many pages have come from that cache. */
    restores: () => page.evaluate("Number(localStorage.restores ?? 0)"),
  };
}

/** The scheduler on a virtual clock, behind a loopback port that a browser can open. */
async function openSite({ mount = "", env = {}, isSecure = false, ...options } = {}) {
  const listener = await (isSecure ? listenWithTls() : listenForRequests());
  const url = listener.url + mount;
  const site = await scenario({ ...options, env: { ...env, TICKLESS_URL: url } });
  const { world, ok } = site;
  const requests: string[] = [];
  let interceptor = (proceed) => proceed();
  listener.serve(async (request) => {
    const { method, headers } = request;
    const body = (await request.text()) || undefined;
    if (!request.url.includes("/assets/")) requests.push(request.url);
    return interceptor(() => world.fetch(request.url, { method, headers: [...headers], body }));
  });
  return {
    ...site,
    url,
    requests,
    makeKey: () => ok("POST", "/keys", { name: "test", permissions: ["schedules:read", "schedules:write"] }),
    /** Stands between the browser and the scheduler, until it is called with nothing. */
    intercept(next = (proceed) => proceed()) {
      interceptor = next;
    },
    async close() {
      await listener.close();
      await world.close();
    },
  };
}

async function listenWithTls() {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -";
  const pem = execFileSync("openssl", request.split(" "), { stdio: "pipe" });
  const server = createServer({ key: pem, cert: pem });
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    url: `https://${LOOPBACK}:${server.address().port}`,
    serve: (handler) => server.on("request", getRequestListener(handler, { overrideGlobalObjects: false })),
    close: () => server.close().closeAllConnections(),
  };
}
