import type { UpstashSettings } from "../src/engine/settings.js";
import { type Handler, type Listener, listenForConnections, listenForRequests } from "../src/local/loopback.js";
import { type LocalStack, type Runtime, type Site, type StackOptions, startStack } from "../src/local/stack.js";
import { explained } from "../src/local/startup-error.js";
import { type Env, readServerUrl, variablesLike } from "../src/local/variables.js";
import { createScheduler } from "../src/scheduler.js";
import { readSchema } from "../src/schema/index.js";
import { readSettings } from "../src/settings.js";
import { neonService, qstashService, redisService, type Service, type ServiceName } from "./services.js";
import { startWorker } from "./worker.js";

export interface LocalStackOptions extends StackOptions {
  /** Stands between a stand-in and its callers, to count, delay or fail their requests. */
  intercept?: Partial<Record<ServiceName, (request: Request, next: Handler) => ReturnType<Handler>>>;
  /** How many messages QStash's stand-in delivers at once. */
  qstashParallelism?: number;
}

/** Runs the built Worker in Miniflare against stand-ins for Neon, Upstash Redis and QStash. */
export function startLocalStack(options: LocalStackOptions = {}): Promise<LocalStack> {
  // This process holds the public port and relays to workerd, so the port is free the moment this process dies.
  return startStack({ listen: listenForConnections, start: (site) => start(site, options) }, options);
}

async function start(site: Site, options: LocalStackOptions): ReturnType<Runtime<number>["start"]> {
  const { folder, keep, onLog, postgresUrl } = site;
  const { env: given = {} } = options;
  const ownQstash = variablesLike(given, /^QSTASH_/);
  const services = [
    neonService(postgresUrl, folder),
    redisService(readServerUrl(given, "LOCAL_REDIS_URL", ["redis:", "rediss:"])),
    ...(ownQstash.QSTASH_URL ? [] : [qstashService(options.qstashParallelism)]),
  ];
  const env: Env = { ...site.env };
  const standIns: [Service, Listener<Handler>][] = [];
  for (const service of services) {
    const listener = keep(await listenForRequests());
    Object.assign(env, service.variables(listener.port));
    standIns.push([service, listener]);
  }
  Object.assign(env, ownQstash);
  const settings = await explained("Cannot start", () => readSettings(env, "cloudflare"));

  const worker = keep(startWorker(env, onLog));
  for (const [service, listener] of standIns) {
    const { fetch } = keep(await service.open(settings.upstash as UpstashSettings));
    const intercept = options.intercept?.[service.name];
    listener.serve(intercept ? (request) => intercept(request, fetch) : fetch);
  }
  await explained("Cannot migrate the database", () =>
    createScheduler({ env, host: "cloudflare" }).migrate(readSchema()),
  );
  const target = await worker.ready;
  worker.tickEvery(settings.tickIntervalSecs);
  // Kept again to close first: the Worker would log the going of the stand-ins as failures.
  keep(worker);
  return { target, apiKey: settings.apiKey, env, tick: worker.tick, ended: worker.ended };
}
