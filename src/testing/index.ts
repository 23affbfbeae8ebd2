// `tickless/testing`: the real engine and SQL in this process, on a virtual clock.
import { parseDelay, parseInstant } from "../calendar/index.js";
import { sleep } from "../engine/clock.js";
import type { LogEntry } from "../engine/log.js";
import { openEmbeddedRedis } from "../local/stand-ins/redis-backends.js";
import { openPglite } from "../local/stand-ins/sql-backends.js";
import { createScheduler } from "../scheduler.js";
import { createClient } from "../sdk/client.js";
import { readSettings } from "../settings.js";
import { appAddress, createConsumers } from "./consumers.js";
import { DatabasePool, databaseOver } from "./database-pool.js";
import { context } from "./invocations.js";
import { finishRealWork } from "./real-work.js";
import { addServices } from "./services.js";
import { SparseTicks } from "./sparse-ticks.js";
import { registerTestHost } from "./test-hosts.js";
import type { Duration, Instant, TestScheduler, TestSchedulerOptions } from "./types.js";
import { createVirtualHost, VIRTUAL_ENV } from "./virtual-host.js";

export type { Duration, Instant, SentWebhook, TestApp, TestScheduler, TestSchedulerOptions } from "./types.js";

const { TICKLESS_URL, TICKLESS_API_KEY } = VIRTUAL_ENV;
const APP_VARIABLES = {
  TICKLESS_URL,
  TICKLESS_API_KEY,
  TICKLESS_WEBHOOK_SECRET: `whsec_${btoa("a secret for tests and nothing else")}`,
  // For a handler that is not among the `apps`, and syncs itself. It must not take the place of one that is.
  TICKLESS_APP_URL: "https://other-app.tickless.test",
};

const databases = new DatabasePool(openPglite);

/** Starts an empty Tickless whose time moves only when the test says so. Close it when the test ends. */
export async function createTestScheduler(options: TestSchedulerOptions = {}): Promise<TestScheduler> {
  const { apps = [] } = options;
  if (!Array.isArray(apps) || !apps.every((app) => typeof app?.sync === "function")) {
    throw new TypeError("apps: must hold what serve() returns, in an array. Give any other handler as `fetch`.");
  }
  const env = { ...options.env, ...VIRTUAL_ENV };
  const settings = readSettings(env, "vercel");
  const start = readInstant(options.now ?? Math.floor(Date.now() / 1000) * 1000, "now", Date.now());
  const host = createVirtualHost({ start, seed: 1, onRest: () => ticks.plan() });
  const { time, clock, network, platform } = host;
  const [database, cache] = await Promise.all([databases.borrow({ migrated: true }), openEmbeddedRedis(time)]);
  // Whoever checks a signature reads the real time.
  const signatureTime = (): number => Date.now();
  const services = addServices(network, clock, { database, cache, qstash: { signatureTime, refusesPastTimes: true } });
  const { deliveries, requests, send } = createConsumers(host, options);
  const logs: LogEntry[] = [];
  const scheduler = createScheduler({
    env,
    host: "vercel",
    clock,
    signatureTime,
    random: platform.random,
    fetch: send,
    serviceFetch: network.send,
    log: (entry) => logs.push(entry),
  });
  host.deploy(TICKLESS_URL, scheduler);
  const ticks = new SparseTicks(time, databaseOver(database), settings, () =>
    host.invocations.invoke("tick", scheduler.tick),
  );
  network.intercept("postgres", (_, proceed) => proceed().finally(() => ticks.noteQuery()));

  let closing: Promise<void> | undefined;
  function checkOpen(): void {
    if (closing) throw new Error("This test scheduler is closed.");
  }

  async function fetch(url: string, init: RequestInit = {}): Promise<Response> {
    checkOpen();
    const { origin, pathname, search } = new URL(url, TICKLESS_URL);
    const headers = new Headers(init.headers);
    // An app that names its production Tickless in code reaches this one, where that key is unknown.
    if (origin !== TICKLESS_URL || !headers.has("authorization")) {
      headers.set("authorization", `Bearer ${TICKLESS_API_KEY}`);
    }
    return platform.fetch(TICKLESS_URL + pathname + search, { ...init, headers });
  }

  async function advanceTo(instant: Instant): Promise<void> {
    checkOpen();
    if (context.getStore()) throw new Error("A run cannot move the clock. To let it take time, await sleep().");
    const until = readInstant(instant, "instant", time.now());
    if (until < time.now()) throw new RangeError(`The clock cannot go back: it is ${now().toISOString()}.`);
    ticks.noteAdvance(until);
    await time.advanceTo(until);
  }

  async function release(): Promise<void> {
    host.stop();
    services.close();
    await finishRealWork();
    unregister();
    await Promise.all([database.close(), cache.close()]);
  }

  const now = (): Date => new Date(time.now());
  const close = (): Promise<void> => (closing ??= release());
  const unregister = registerTestHost(platform, { variables: APP_VARIABLES, fetch, now: time.now, after: time.after });
  try {
    for (const [index, app] of apps.entries()) await app.sync({ url: appAddress(index) });
  } catch (error) {
    await close();
    throw error;
  }

  return {
    client: createClient({ url: TICKLESS_URL, apiKey: TICKLESS_API_KEY, fetch, retries: 0 }),
    deliveries,
    requests,
    logs,
    now,
    advance: async (duration) => advanceTo(time.now() + readDuration(duration)),
    advanceTo,
    sleep: async (duration) => sleep(clock, readDuration(duration)),
    fetch,
    close,
  };
}

function readDuration(duration: Duration): number {
  if (typeof duration === "string") return parseDelay(duration, "duration");
  if (Number.isFinite(duration) && duration >= 0) return Math.ceil(duration);
  throw new RangeError('duration: must be a length of time such as "30d", or milliseconds from 0 up.');
}

function readInstant(instant: Instant, field: string, now: number): number {
  const time = typeof instant === "string" ? parseInstant(instant, field, { now }) : new Date(instant).getTime();
  if (Number.isNaN(time)) throw new RangeError(`${field}: is not a valid time. Write it like 2031-03-01T00:00:00Z.`);
  return time;
}
