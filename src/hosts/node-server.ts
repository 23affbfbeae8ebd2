/** What `tickless start` runs: an HTTP server and a timer, on any Postgres. */
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { systemClock } from "../engine/clock.js";
import type { Log } from "../engine/log.js";
import { Timer } from "../engine/wakeups/timer/index.js";
import { createScheduler, type Scheduler } from "../scheduler.js";
import { type Environment, readServerSettings, UPSTASH_VARIABLES } from "../settings.js";
import { connect, type Driver } from "../store/drivers/driver.js";
import { pgDriver } from "../store/drivers/pg.js";
import { listen } from "../store/drivers/pg-listen.js";
import { migrate, type Schema } from "../store/migrate.js";
import { NOTIFY_CHANNEL, notify } from "../store/timer-state.js";
import { createGuardedFetch } from "./node-fetch.js";
import { hmac } from "./node-hmac.js";

/** Longer than load balancers keep an idle connection, or one could send a request just as the server closes it. */
const KEEP_ALIVE_MS = 125_000;
/**
 * A new connection must compile and plan the claim again, which makes its slot late. This outlasts the gaps of an
 * every-minute schedule, and ends before firewalls forget a silent connection.
 */
const IDLE_CONNECTION_MS = 180_000;
/** After the webhooks are cut off, their outcomes have this long to be written. Leases cover what is left. */
const LAST_WRITES_MS = 4000;

export interface RunningServer {
  port: number;
  /** Resolves within `TICKLESS_STOP_TIMEOUT_SECS` and a few seconds more, even if Postgres is away. */
  stop(): Promise<void>;
}

/** Checks the settings, migrates, and then serves and fires until it is stopped. */
export async function startServer(env: Environment, schema: Schema, log: Log): Promise<RunningServer> {
  const settings = readServerSettings(env);
  const { databaseUrl } = settings;
  if (UPSTASH_VARIABLES.some((name) => env[name])) {
    log({ level: "warn", event: "settings_unused", reason: "`tickless start` uses neither Redis nor QStash." });
  }
  // Each has connections of its own, so that slow or many API calls never keep a claim waiting for one.
  const [apiDriver, engineDriver] = [
    pgDriver(databaseUrl, IDLE_CONNECTION_MS),
    pgDriver(databaseUrl, IDLE_CONNECTION_MS),
  ];
  const closeDrivers = (): Promise<unknown> => Promise.all([apiDriver.close(), engineDriver.close()]);
  const timer = new Timer({
    invoke: () => engine.invoke(),
    clock: systemClock,
    channel: { send: notify, listen: (hear) => listen(databaseUrl, NOTIFY_CHANNEL, hear) },
  });
  const wiring = { env, log, hmac, arrangement: timer, fetch: createGuardedFetch(settings.allowedPrivateHosts) };
  const over = (driver: Driver): Scheduler => createScheduler({ ...wiring, host: "node", openDriver: () => driver });
  const [api, engine] = [over(apiDriver), over(engineDriver)];
  const listener = getRequestListener(api.fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener);

  try {
    // There is no timeout, since building an index on a large table can take hours.
    const database = connect(apiDriver, (work) => work(new AbortController().signal));
    const { applied, version } = await migrate(database, schema);
    if (applied.length > 0) log({ level: "info", event: "migrated", applied, version });
    await once(server.listen({ host: settings.listenHost, port: settings.port }), "listening");
  } catch (error) {
    await closeDrivers();
    throw error;
  }
  timer.start();
  const { port } = server.address() as AddressInfo;
  log({ level: "info", event: "started", host: settings.listenHost, port, url: settings.url });

  let stopping: Promise<void> | undefined;
  async function stop(): Promise<void> {
    log({ level: "info", event: "stopping" });
    const isClean = await withinTimeout(settings.stopTimeoutSecs, timer, shutDown(timer, server).then(closeDrivers));
    log({ level: isClean ? "info" : "warn", event: "stopped", clean: isClean });
  }
  return { port, stop: () => (stopping ??= stop()) };
}

/** The API stays up until the last webhook has ended, because its consumer may call it. */
async function shutDown(timer: Timer, server: Server): Promise<void> {
  await timer.stop();
  const closed = once(server.close(), "close");
  // Closing ends only the connections that are idle at that moment.
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  await closed.finally(() => clearInterval(sweep));
  // The last requests may still be telling other processes of their writes.
  await timer.stop();
}

/** Returns whether the work ended before the time ran out. */
function withinTimeout(stopTimeoutSecs: number, timer: Timer, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancelCut = systemClock.after(stopTimeoutSecs * 1000, () => timer.cutOff());
    const cancelEnd = systemClock.after(stopTimeoutSecs * 1000 + LAST_WRITES_MS, () => resolve(false));
    work
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => {
        cancelCut();
        cancelEnd();
      });
  });
}
