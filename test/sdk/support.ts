import { Webhook } from "standardwebhooks";
import { onTestFinished, vi } from "vitest";
import { createClient } from "../../src/sdk/client.js";
import { scenario } from "../support/scenario.js";

export const secretOf = (letter: string) => `whsec_${btoa(letter.repeat(32))}`;
export const SECRET = secretOf("a");
export const APP_URL = "https://app.example.com/api/tickless";

/** A delivery as Tickless would send it, signed by the reference library. */
export function delivery(
  data: object,
  { secret = SECRET, at = new Date(), url = APP_URL, type = "schedule.fired" } = {},
) {
  const whole = {
    execution_id: "exe_1",
    params: {},
    callback_url: "https://t.example.com/callbacks/exe_1.1.9.x",
    ...data,
  };
  const body = JSON.stringify({ type, data: whole });
  const headers = {
    "webhook-id": whole.execution_id,
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(whole.execution_id, at, body),
  };
  return new Request(url, { method: "POST", headers, body });
}

/** Stands in for Tickless where only the calls matter. */
export function recorder(respond = (_call) => Response.json({})) {
  const calls = [];
  async function fetch(url, init) {
    calls.push({ url, ...init, json: init.body && JSON.parse(init.body) });
    return respond(calls.at(-1));
  }
  return { calls, fetch };
}

export const problem = (status: number, code: string, detail = code) => Response.json({ code, detail }, { status });

export function muteErrors() {
  const spy = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy;
}

export function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
}

/** The real scheduler, a client for it, and an address at which one build of an app after another is deployed. */
export async function appScenario(worldOptions?) {
  const base = await scenario(worldOptions);
  const { world } = base;
  const site = world.consumer();
  const client = createClient({ url: world.env.TICKLESS_URL, apiKey: world.env.TICKLESS_API_KEY, retries: 0 });
  const options = {
    app: "shop",
    url: site.url,
    secret: SECRET,
    ticklessUrl: world.env.TICKLESS_URL,
    apiKey: world.env.TICKLESS_API_KEY,
    autoSync: false,
  };
  function mount(handler) {
    site.respond(({ url, method, headers, text }) => handler(new Request(url, { method, headers, body: text })));
    return handler;
  }
  return { ...base, site, client, options, mount };
}
