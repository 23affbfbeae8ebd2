import { sleep } from "../../src/engine/clock.js";
import type { QstashOptions } from "../../src/local/stand-ins/qstash.js";
import type { SqlBackend } from "../../src/local/stand-ins/sql-backends.js";
import { parseJson } from "../../src/local/stand-ins/stand-in.js";
import { createScheduler } from "../../src/scheduler.js";
import { readSchema } from "../../src/schema/index.js";
import { context, installPlatform, type Platform, seededRandom } from "./globals.js";
import { type Invocation, trackInvocations } from "./invocations.js";
import { type Call, createNetwork, type Service, toRequest, unreachable } from "./network.js";
import { holdTime } from "./real-work.js";
import { openServices, SERVICE_ENV } from "./services.js";
import { VirtualClock } from "./virtual-clock.js";

type Env = Record<string, string | undefined>;

export interface WorldOptions {
  start?: string;
  env?: Env;
  host?: "cloudflare" | "vercel";
  migrate?: boolean;
  /** Whether the cron trigger fires: at the start, and on every multiple of the tick interval. */
  ticks?: boolean;
  qstash?: Partial<QstashOptions>;
  /** Decides the scheduler's jitter and its random ids. */
  seed?: number | string;
  /** In place of a borrowed, empty database. It stays open when the world closes. */
  database?: SqlBackend;
  /** Sees each invocation before it runs. */
  onInvocation?: (invocation: Invocation) => void;
}

export interface ApiOptions {
  /** The root key by default; null sends none. */
  key?: string | null;
  headers?: Record<string, string>;
  /** `true` sends the body as it is rather than as JSON; a string is sent in its place. */
  raw?: boolean | string;
}

export type ConsumerRequest = Pick<Call, "at" | "method" | "url" | "headers" | "json"> & { text: string };
export type ConsumerHandler = (request: ConsumerRequest) => Response | Promise<Response>;
export type World = Awaited<ReturnType<typeof openWorld>>;

const DEFAULT_ENV: Env = {
  ...SERVICE_ENV,
  CRON_SECRET: "cron-secret-0123456789abcdef0123456789",
  TICKLESS_URL: "https://tickless.example.com",
  TICKLESS_API_KEY: "root-key-0123456789abcdef0123456789",
  TICKLESS_SECRET: "master-secret-0123456789abcdef0123456789",
};

/**
 * The real scheduler and SDKs against the stand-ins, on a virtual clock and without sockets.
 * Until it is closed, `fetch`, `Date` and `crypto`'s random values are the world's. Needs no test runner.
 */
export async function openWorld(options: WorldOptions = {}) {
  const { start = "2027-03-01T00:00:00.000Z", host = "cloudflare", migrate = true, ticks = true, seed = 1 } = options;
  const time = new VirtualClock(Date.parse(start), () => invocations.settle());
  const platform: Platform = {
    now: time.now,
    random: seededRandom(seed),
    fetch: (input, init) => run(network.send(input, init)),
  };
  const invocations = trackInvocations(platform, options.onInvocation);
  const clock = invocations.attribute(time);
  const network = createNetwork(platform);
  const services = await openServices(network, clock, options.qstash, options.database);
  const uninstall = installPlatform(platform);
  const logs: Record<string, unknown>[] = [];
  let env = DEFAULT_ENV;
  let scheduler: ReturnType<typeof createScheduler>;
  let cancelTick = () => {};
  let consumers = 0;
  let closing: Promise<void> | undefined;

  /** Only the test moves time: a handler that calls the API waits like any other part of the world. */
  function run<T>(promise: PromiseLike<T>, limitMs?: number): Promise<T> {
    return context.getStore() ? Promise.resolve(promise) : time.run(promise, limitMs);
  }

  const tick = () => invocations.invoke("tick", () => scheduler.tick());

  function triggerTick(delayMs?: number) {
    const intervalMs = Number(env.TICKLESS_TICK_INTERVAL_SECS || 60) * 1000;
    cancelTick();
    cancelTick = clock.after(delayMs ?? intervalMs - (time.now() % intervalMs), () => {
      triggerTick();
      // A platform carries on after a failed tick. The error stays on its invocation.
      tick().catch(() => {});
    });
  }

  function serve(call: Call) {
    const kind = (["wake", "tick"] as const).find((name) => new URL(call.url).pathname.endsWith(`/engine/${name}`));
    return invocations.invoke(kind ?? "api", () => scheduler.fetch(toRequest(call)));
  }

  function redeploy(overrides: Env = {}) {
    const next = { ...env, ...overrides };
    const log = (entry: Record<string, unknown>) => void logs.push(entry);
    scheduler = createScheduler({ env: next, host, clock, fetch: platform.fetch, random: platform.random, log });
    env = next;
    network.addHost(baseUrl(), { serve });
    if (ticks) triggerTick();
  }

  const baseUrl = () => String(env.TICKLESS_URL).trim().replace(/\/$/, "");

  async function api(method: string, path: string, body?: unknown, { key, headers, raw }: ApiOptions = {}) {
    const asGiven = typeof raw === "string" ? raw : (body as BodyInit | undefined);
    const init = { method, headers: new Headers(), body: raw || raw === "" ? asGiven : JSON.stringify(body) };
    if (key !== null) init.headers.set("authorization", `Bearer ${key ?? env.TICKLESS_API_KEY}`);
    if (init.body !== undefined) init.headers.set("content-type", "application/json");
    for (const [name, value] of Object.entries(headers ?? {})) init.headers.set(name, value);
    const response = await network.send(path.startsWith("/") ? baseUrl() + path : path, init);
    const text = await response.text();
    const json: Call["json"] = response.headers.get("content-type")?.includes("json") ? parseJson(text) : undefined;
    return { status: response.status, body: json === undefined ? text : json, headers: response.headers };
  }

  function consumer(firstHandler: ConsumerHandler = () => new Response("ok")) {
    const url = `https://consumer-${++consumers}.example.com/hook`;
    const requests: ConsumerRequest[] = [];
    let handler = firstHandler;
    network.addHost(url, {
      service: "webhook",
      serve({ method, url, headers, body, json }) {
        const request = { at: time.now(), method, url, headers, text: body, json };
        requests.push(request);
        return handler(request);
      },
    });
    const respond = (next: ConsumerHandler) => {
      handler = next;
    };
    return { url, requests, respond };
  }

  function close() {
    network.close();
    time.stop();
    closing ??= services.close().finally(uninstall);
    return closing;
  }

  try {
    redeploy(options.env);
    if (migrate) await run(context.run({ platform }, () => scheduler.migrate(readSchema())));
    network.calls.length = 0;
    if (ticks) await run(Promise.resolve(triggerTick(0)));
  } catch (error) {
    await close();
    throw error;
  }

  return {
    get scheduler() {
      return scheduler;
    },
    get env() {
      return env;
    },
    clock,
    logs,
    calls: network.calls,
    counts: services.counts,
    invocations: invocations.all,
    now: time.now,
    advance: (ms: number) => time.advanceTo(time.now() + ms),
    advanceTo: (instant: string | number | Date) => time.advanceTo(new Date(instant).getTime()),
    run,
    /** Keeps time still while real work that the world cannot see, such as a file read in a handler, goes on. */
    hold: holdTime,
    sleep: (ms: number) => sleep(clock, ms),
    never: () => new Promise<never>(() => {}),
    tick: () => run(tick()),
    api: (...args: Parameters<typeof api>) => run(api(...args)),
    fetch: platform.fetch,
    consumer,
    sql: services.sql,
    wipeRedis: services.wipeRedis,
    intercept: network.intercept,
    down: (service: Service) => network.intercept(service, () => Promise.reject(unreachable(`${service} is down`))),
    redeploy,
    close,
  };
}
