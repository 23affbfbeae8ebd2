import { sleep } from "../../src/engine/clock.js";
import { createScheduler, loadInboxReader } from "../../src/scheduler.js";
import { readSchema } from "../../src/schema/index.js";
import { migrate as migrateDatabase } from "../../src/store/migrate.js";
import type { Invocation } from "../../src/testing/invocations.js";
import { type Call, type Service, unreachable } from "../../src/testing/network.js";
import { finishRealWork, holdTime } from "../../src/testing/real-work.js";
import { createVirtualHost } from "../../src/testing/virtual-host.js";
import type { QstashOptions } from "../../stack/stand-ins/qstash.js";
import type { SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import { parseJson } from "../../stack/stand-ins/stand-in.js";
import { ARRANGEMENTS, DEFAULT_WAKEUPS, type Deployed, type WakeupsName } from "./arrangements.js";
import { addClockObjects } from "./clock-objects.js";
import { borrowDatabase, openTestRedis, queryRows } from "./databases.js";
import { installPlatform } from "./globals.js";
import { addSenderObjects } from "./sender-objects.js";
import { addServices, databaseOver, WORLD_ENV } from "./services.js";

type Env = Record<string, string | undefined>;

export interface WorldOptions {
  start?: string;
  env?: Env;
  host?: "cloudflare" | "vercel";
  /** What wakes the engine. The variable TEST_WAKEUPS sets the default, which is otherwise QStash. */
  wakeups?: WakeupsName;
  migrate?: boolean;
  /** Whether the cron trigger fires: at the start, and on every multiple of the tick interval. */
  ticks?: boolean;
  qstash?: Partial<QstashOptions>;
  /** Decides the scheduler's jitter and its random ids. */
  seed?: number | string;
  /** In place of a borrowed, empty database. It stays open when the world closes. */
  database?: SqlBackend;
  /** In place of this release's `createScheduler`. */
  release?: typeof createScheduler;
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

/**
 * The real scheduler and SDKs against the stand-ins, on a virtual clock and without sockets.
 * Until it is closed, `fetch`, `Date` and `crypto`'s random values are the world's. Needs no test runner.
 */
export async function openWorld(options: WorldOptions = {}) {
  const { start = "2027-03-01T00:00:00.000Z", host = "cloudflare", migrate = true, ticks = true, seed = 1 } = options;
  await loadInboxReader();
  const virtualHost = createVirtualHost({ start: Date.parse(start), seed, onInvocation: options.onInvocation });
  const { time, clock, platform, network, invocations, run } = virtualHost;
  const database = options.database ?? (await borrowDatabase({ migrated: migrate }));
  if (options.database && migrate) await migrateDatabase(databaseOver(database), readSchema());
  const cache = await openTestRedis(clock);
  const services = addServices(network, clock, { database, cache, qstash: options.qstash });
  const senders = addSenderObjects(virtualHost);
  const clocks = addClockObjects(virtualHost, () => deployed.scheduler);
  const uninstall = installPlatform(platform);
  const logs: Record<string, unknown>[] = [];
  let env: Env = WORLD_ENV;
  let release = options.release ?? createScheduler;
  let wakeups = options.wakeups ?? (DEFAULT_WAKEUPS === "alarm" && host !== "cloudflare" ? "qstash" : DEFAULT_WAKEUPS);
  let deployed: Deployed;
  let cancelTick = () => {};
  let consumers = 0;
  let closing: Promise<void> | undefined;

  const tick = () => invocations.invoke("tick", () => deployed.scheduler.tick());

  function triggerTick(delayMs?: number) {
    const intervalMs = Number(env.TICKLESS_TICK_INTERVAL_SECS || 60) * 1000;
    cancelTick();
    cancelTick = clock.after(delayMs ?? intervalMs - (time.now() % intervalMs), () => {
      triggerTick();
      // A platform carries on after a failed tick. The error stays on its invocation.
      tick().catch(() => {});
    });
  }

  function redeploy(overrides: Env = {}, nextRelease = release, nextWakeups = wakeups) {
    const next = { ...env, ...overrides };
    const log = (entry: Record<string, unknown>) => void logs.push(entry);
    const { hides, hasCron, deploy } = ARRANGEMENTS[nextWakeups];
    // To deploy without a binding, give it as undefined.
    const given = {
      TICKLESS_SENDER: senders.namespace,
      TICKLESS_CLOCK: clocks.namespace,
      ...next,
      ...Object.fromEntries(hides.map((name) => [name, undefined])),
    };
    const wiring = { env: given, host, clock, fetch: platform.fetch, random: platform.random, log };
    const replaced = deployed;
    deployed = deploy(nextRelease, wiring, { virtualHost, database, ticks });
    replaced?.retire();
    for (const object of clocks.objects.values()) object.hibernate();
    [env, release, wakeups] = [next, nextRelease, nextWakeups];
    // An earlier address goes on reaching whatever is deployed now.
    virtualHost.deploy(baseUrl(), { fetch: (request) => deployed.scheduler.fetch(request) });
    if (ticks && hasCron) triggerTick();
    else cancelTick();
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
    virtualHost.stop();
    services.close();
    closing ??= finishRealWork()
      .then(() => Promise.all([options.database ? null : database.close(), cache.close()]))
      .then(() => {})
      .finally(uninstall);
    return closing;
  }

  try {
    redeploy(options.env);
    if (ticks && ARRANGEMENTS[wakeups].hasCron) triggerTick(0);
    if (ticks) await run(Promise.resolve());
  } catch (error) {
    await close();
    throw error;
  }

  return {
    get scheduler() {
      return deployed.scheduler;
    },
    get wakeups() {
      return wakeups;
    },
    get env() {
      return env;
    },
    clock,
    logs,
    calls: network.calls,
    counts: services.counts,
    clockObjects: clocks.objects,
    senderObjects: senders.objects,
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
    sql: (query: string, params: unknown[] = []) => holdTime(queryRows(database, query, params)),
    wipeRedis: () => holdTime(cache.wipe()),
    intercept: network.intercept,
    down: (service: Service) => network.intercept(service, () => Promise.reject(unreachable(`${service} is down`))),
    redeploy,
    /** Deploys the same release and settings in another arrangement. */
    changeWakeups: (next: WakeupsName) => redeploy({}, release, next),
    close,
  };
}
