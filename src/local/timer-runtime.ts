/** What `tickless dev` runs: the scheduler in this process, woken by its timer, on an embedded Postgres. */
import { systemClock } from "../engine/clock.js";
import { Timer } from "../engine/wakeups/timer/index.js";
import { hmac } from "../hosts/node-hmac.js";
import { createScheduler, type Scheduler } from "../scheduler.js";
import { readSchema } from "../schema/index.js";
import { readSettings } from "../settings.js";
import type { ClosableDriver } from "../store/drivers/driver.js";
import { pgDriver } from "../store/drivers/pg.js";
import { connectToPglite } from "../store/drivers/pglite/connection.js";
import { pgliteDriver } from "../store/drivers/pglite/driver.js";
import { type Handler, listenForRequests } from "./loopback.js";
import { type LocalStack, type Runtime, type Site, type StackOptions, startStack } from "./stack.js";
import { explained } from "./startup-error.js";

/** The address at which Cloudflare's local runtime runs a tick, so that one command ticks either local stack. */
const TICK_PATH = "/cdn-cgi/handler/scheduled";
/** It only names the database, in the doctor's report. */
const EMBEDDED_URL = "postgres://tickless@embedded/tickless";
/** How long a stop waits for webhooks that await an answer. An app may be halted in a debugger. */
const STOP_GRACE_MS = 1000;

export function startTimerStack(options: StackOptions = {}): Promise<LocalStack> {
  return startStack({ listen: listenForRequests, start }, options);
}

async function start(site: Site): ReturnType<Runtime<Handler>["start"]> {
  const env = { ...site.env, DATABASE_URL: site.postgresUrl ?? EMBEDDED_URL };
  const { apiKey } = await explained("Cannot start", () => readSettings(env, "node", "timer"));
  const driver = site.keep(await openDriver(site));
  const timer = new Timer({ invoke: () => scheduler.invoke(), clock: systemClock });
  const scheduler: Scheduler = createScheduler({
    env,
    host: "node",
    arrangement: timer,
    openDriver: () => driver,
    hmac,
    log: site.onLog,
  });
  await explained("Cannot migrate the database", () => scheduler.migrate(readSchema()));
  timer.start();
  site.keep({ close: () => stop(timer) });

  const tick = async (): Promise<void> => void (await scheduler.tick());
  const target: Handler = (request) =>
    new URL(request.url).pathname === TICK_PATH ? tick().then(() => new Response("ok")) : scheduler.fetch(request);
  return { target, apiKey, env, tick };
}

function openDriver({ folder, postgresUrl }: Site): Promise<ClosableDriver> {
  if (postgresUrl) return explained("Cannot connect to LOCAL_POSTGRES_URL", () => connectToServer(postgresUrl));
  const connecting = folder
    ? explained(`Cannot open the database in ${folder.path}`, () => folder.openStore("postgres", connectToPglite))
    : connectToPglite();
  return connecting.then(pgliteDriver);
}

async function connectToServer(url: string): Promise<ClosableDriver> {
  const driver = pgDriver(url);
  await driver.query({ text: "select", params: [] }, new AbortController().signal);
  return driver;
}

async function stop(timer: Timer): Promise<void> {
  const cancel = systemClock.after(STOP_GRACE_MS, () => timer.cutOff());
  await timer.stop().finally(cancel);
}
