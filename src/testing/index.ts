// `tickless/testing`: the real engine and SQL in this process, on a virtual clock.
import { parseDelay, parseInstant } from "../calendar/index.js";
import { sleep } from "../engine/clock.js";
import type { LogEntry } from "../engine/log.js";
import { Timer } from "../engine/wakeups/timer/index.js";
import { hmac } from "../hosts/node-hmac.js";
import { createScheduler, loadInboxReader, type Scheduler } from "../scheduler.js";
import { createClient } from "../sdk/client.js";
import { readSettings, UPSTASH_VARIABLES } from "../settings.js";
import { connect, type Driver } from "../store/drivers/driver.js";
import { connectToPglite } from "../store/drivers/pglite/connection.js";
import { pgliteDriver } from "../store/drivers/pglite/driver.js";
import { appAddress, createConsumers } from "./consumers.js";
import { DatabasePool } from "./database-pool.js";
import { context } from "./invocations.js";
import { finishRealWork, holdTime } from "./real-work.js";
import { openSharedDatabase, stampPlainCalls } from "./shared-database.js";
import { SparseChores } from "./sparse-chores.js";
import { registerTestHost } from "./test-hosts.js";
import type { Duration, Instant, TestScheduler, TestSchedulerOptions } from "./types.js";
import { createVirtualHost, VIRTUAL_ENV } from "./virtual-host.js";

export type { Duration, Instant, SentWebhook, TestApp, TestScheduler, TestSchedulerOptions } from "./types.js";

/** A test may pass on production's settings, and these must never be among them. */
const FIXED_ENV = {
  ...Object.fromEntries(UPSTASH_VARIABLES.map((name) => [name, undefined])),
  ...VIRTUAL_ENV,
  DATABASE_URL: "postgres://tickless@embedded/tickless",
};

const { TICKLESS_URL, TICKLESS_API_KEY } = VIRTUAL_ENV;
const APP_VARIABLES = {
  TICKLESS_URL,
  TICKLESS_API_KEY,
  TICKLESS_WEBHOOK_SECRET: `whsec_${btoa("a secret for tests and nothing else")}`,
  // For a handler that is not among the `apps`, and syncs itself. It must not take the place of one that is.
  TICKLESS_APP_URL: "https://other-app.tickless.test",
};

const databases = new DatabasePool(
  async () => pgliteDriver(await connectToPglite()),
  (driver) => connect(driver, (work) => work(new AbortController().signal)),
);

/** Starts an empty Tickless whose time moves only when the test says so. Close it when the test ends. */
export async function createTestScheduler(options: TestSchedulerOptions = {}): Promise<TestScheduler> {
  const { apps = [], databaseUrl } = options;
  if (!Array.isArray(apps) || !apps.every((app) => typeof app?.sync === "function")) {
    throw new TypeError("apps: must hold what serve() returns, in an array. Give any other handler as `fetch`.");
  }
  const env = { ...options.env, ...FIXED_ENV };
  // A wrong setting is reported before the database starts, which takes seconds.
  const settings = readSettings(env, "node", "timer");
  const start = readInstant(options.now ?? Math.floor(Date.now() / 1000) * 1000, "now", Date.now());
  const host = createVirtualHost({ start, seed: 1 });
  const { time, clock, invocations, platform } = host;
  if (databaseUrl) await loadInboxReader();
  const database = await (databaseUrl ? openSharedDatabase(databaseUrl) : databases.borrow({ migrated: true }));
  const { deliveries, requests, send } = createConsumers(host, options);
  const logs: LogEntry[] = [];
  const chores = new SparseChores(time, settings, () => scheduler.tick());
  const timer = new Timer({
    invoke: () => scheduler.invoke(),
    clock: time,
    track: invocations.invoke,
    isAlone: true,
    sparing: chores,
  });
  const scheduler: Scheduler = createScheduler({
    env,
    host: "node",
    arrangement: timer,
    openDriver: () => inVirtualTime(database, () => closing !== undefined),
    hmac,
    clock,
    // Whoever checks a signature reads the real time.
    signatureTime: () => Date.now(),
    random: platform.random,
    fetch: send,
    log: (entry) => logs.push(entry),
  });
  host.deploy(TICKLESS_URL, {
    fetch: (request) =>
      readInbox()
        .then(() => chores.beforeCall())
        .then(() => scheduler.fetch(request)),
  });
  timer.start();

  let closing: Promise<void> | undefined;
  function checkOpen(): void {
    if (closing) throw new Error("This test scheduler is closed.");
  }

  /** What the app has committed takes effect before the test can look or move the clock. */
  async function readInbox(): Promise<void> {
    if (!databaseUrl) return;
    const { database, inbox } = scheduler.invoke();
    await stampPlainCalls(database, time.now());
    await inbox.catchUp("all");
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
    await readInbox();
    await time.advanceTo(until);
  }

  async function release(): Promise<void> {
    host.stop();
    await finishRealWork();
    unregister();
    await database.close();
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

/** The clock stands still during a statement. One that comes after the close hangs, or it would reach the next test. */
function inVirtualTime(driver: Driver, isClosed: () => boolean): Driver {
  const run = <T>(work: () => Promise<T>): Promise<T> => (isClosed() ? new Promise(() => {}) : holdTime(work()));
  return {
    query: (statement, signal) => run(() => driver.query(statement, signal)),
    transaction: (statements, signal) => run(() => driver.transaction(statements, signal)),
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
