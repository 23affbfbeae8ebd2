import type { Log } from "../engine/log.js";
import type { UpstashSettings } from "../engine/settings.js";
import { createScheduler } from "../scheduler.js";
import { readSchema } from "../schema/index.js";
import { readSettings } from "../settings.js";
import { openDataFolder } from "./data-folder.js";
import { createDemoReceiver, type DemoArrival, listenForDemo } from "./demo-receiver.js";
import { type Handler, type Listener, LOOPBACK, listenForConnections, listenForRequests } from "./loopback.js";
import { neonService, qstashService, redisService, type Service, type ServiceName } from "./services.js";
import { explained, StartupError } from "./startup-error.js";
import { type Env, lastingSecret, readVariables } from "./variables.js";
import { startWorker } from "./worker.js";

export interface LocalStackOptions {
  /** The variables of `tickless dev`. Without PORT it takes a free port; without TICKLESS_DATA_DIR it keeps nothing. */
  env?: Record<string, string | undefined>;
  /** Stands between a stand-in and its callers, to count, delay or fail their requests. */
  intercept?: Partial<Record<ServiceName, (request: Request, next: Handler) => ReturnType<Handler>>>;
  /** How many messages QStash's stand-in delivers at once. */
  qstashParallelism?: number;
  /** Gets each line of the Worker's log. One that is not JSON comes as the `message` of an `output` event. */
  onLog?: Log;
  onDemoArrival?: (arrival: DemoArrival) => void;
}

export interface LocalStack {
  url: string;
  apiKey: string;
  /** A receiver that verifies each webhook and reports it to `onDemoArrival`. */
  demoUrl: string;
  /** Every variable that the Worker has, generated ones too. */
  env: Env;
  /** Fires the cron trigger now, besides its own rhythm, and waits for the tick to end. */
  tick(): Promise<void>;
  /** Resolves once the Worker's runtime has ended. Before `close()`, that is a crash. */
  ended: Promise<void>;
  close(): Promise<void>;
}

type Resource = { close(): void | Promise<void> };
type Keep = <T extends Resource>(resource: T) => T;

/** Runs the built Worker in Miniflare against stand-ins for Neon, Upstash Redis and QStash. */
export async function startLocalStack(options: LocalStackOptions = {}): Promise<LocalStack> {
  const resources: Resource[] = [];
  async function closeAll(): Promise<void> {
    for (const resource of resources.toReversed()) await resource.close();
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeAll());

  try {
    const stack = await assemble(options, (resource) => {
      resources.push(resource);
      return resource;
    });
    return { ...stack, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** What the user can get wrong is checked before the database boots, which takes seconds. */
async function assemble(options: LocalStackOptions, keep: Keep): Promise<Omit<LocalStack, "close">> {
  const { onLog = () => {}, onDemoArrival = () => {} } = options;
  const variables = readVariables(options.env ?? {});
  const { dataDir, passedOn } = variables;
  const entrance = keep(await openEntrance(variables.port));
  const folder = dataDir
    ? keep(await explained("Cannot use TICKLESS_DATA_DIR", () => openDataFolder(dataDir, entrance.port)))
    : undefined;
  const demo = keep(await listenForDemo(folder));

  const { url } = entrance;
  const env: Env = {
    TICKLESS_URL: url,
    TICKLESS_API_KEY: await lastingSecret(folder, "api-key"),
    TICKLESS_SECRET: await lastingSecret(folder, "secret"),
    TICKLESS_ALLOWED_PRIVATE_HOSTS: `${LOOPBACK},localhost`,
  };
  const services = [
    neonService(variables, folder),
    redisService(variables),
    ...(passedOn.QSTASH_URL ? [] : [qstashService(options.qstashParallelism)]),
  ];
  const standIns: [Service, Listener<Handler>][] = [];
  for (const service of services) {
    const listener = keep(await listenForRequests());
    Object.assign(env, service.variables(listener.port));
    standIns.push([service, listener]);
  }
  Object.assign(env, passedOn);
  const settings = await explained("Cannot start", () => readSettings(env, "cloudflare"));
  const { apiKey } = settings;

  const worker = keep(startWorker(env, onLog));
  for (const [service, listener] of standIns) {
    const { fetch } = keep(await service.open(settings.upstash as UpstashSettings));
    const intercept = options.intercept?.[service.name];
    listener.serve(intercept ? (request) => intercept(request, fetch) : fetch);
  }
  await explained("Cannot migrate the database", () =>
    createScheduler({ env, host: "cloudflare" }).migrate(readSchema()),
  );
  entrance.serve(await worker.ready);
  demo.serve(createDemoReceiver({ url, apiKey }, onDemoArrival));

  worker.tickEvery(settings.tickIntervalSecs);
  // Kept again to close first: the Worker would log the going of the stand-ins as failures.
  keep(worker);
  return { url, apiKey, demoUrl: `${demo.url}/demo`, env, tick: worker.tick, ended: worker.ended };
}

/** This process holds the public port and relays to workerd, so the port is free the moment this process dies. */
async function openEntrance(port: number): Promise<Listener<number>> {
  try {
    return await listenForConnections(port);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const problem = code === "EADDRINUSE" ? "is already in use" : `cannot be opened (${code})`;
    throw new StartupError(`Port ${port} ${problem}. Free it, or set PORT to another number.`, { cause });
  }
}
