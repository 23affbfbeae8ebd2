import type { Log } from "../engine/log.js";
import { type DataFolder, openDataFolder } from "./data-folder.js";
import { createDemoReceiver, type DemoArrival, listenForDemo } from "./demo-receiver.js";
import { type Listener, LOOPBACK } from "./loopback.js";
import { explained, StartupError } from "./startup-error.js";
import { type Env, type GivenEnv, lastingSecret, readVariables } from "./variables.js";

export interface StackOptions {
  /** The variables of `tickless dev`. Without PORT it takes a free port; without TICKLESS_DATA_DIR it keeps nothing. */
  env?: GivenEnv;
  /** Gets each line of the scheduler's log. One that is not JSON comes as the `message` of an `output` event. */
  onLog?: Log;
  onDemoArrival?: (arrival: DemoArrival) => void;
}

export interface LocalStack {
  url: string;
  apiKey: string;
  /** A receiver that verifies each webhook and reports it to `onDemoArrival`. */
  demoUrl: string;
  /** Every variable that the scheduler has, generated ones too. */
  env: Env;
  /** Runs a tick now, besides its own rhythm, and waits for it to end. */
  tick(): Promise<void>;
  /** Resolves once a runtime in another process has ended. Before `close()`, that is a crash. */
  ended?: Promise<void>;
  close(): Promise<void>;
}

/** What runs the scheduler. `Target` is what the public port is served from. */
export interface Runtime<Target> {
  listen(port: number): Promise<Listener<Target>>;
  /** It must check the settings before it opens the database, which takes seconds. */
  start(site: Site): Promise<Pick<LocalStack, "apiKey" | "env" | "tick" | "ended"> & { target: Target }>;
}

/** What a runtime is given. */
export interface Site {
  /** The generated settings, and over them the user's. */
  env: Env;
  folder: DataFolder | undefined;
  /** The server to use in place of the embedded one. */
  postgresUrl: string | undefined;
  onLog: Log;
  /** Has the resource closed with the stack, before those that were kept earlier. */
  keep<T extends Resource>(resource: T): T;
}

type Resource = { close(): void | Promise<void> };

/** Takes the port and the data folder, and runs the scheduler there with a demo receiver beside it. */
export async function startStack<Target>(runtime: Runtime<Target>, options: StackOptions): Promise<LocalStack> {
  const resources: Resource[] = [];
  async function closeAll(): Promise<void> {
    for (const resource of resources.toReversed()) await resource.close();
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeAll());

  try {
    const stack = await assemble(runtime, options, (resource) => {
      resources.push(resource);
      return resource;
    });
    return { ...stack, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble<Target>(
  runtime: Runtime<Target>,
  { env: given = {}, onLog = () => {}, onDemoArrival = () => {} }: StackOptions,
  keep: Site["keep"],
): Promise<Omit<LocalStack, "close">> {
  const { port, dataDir, postgresUrl, passedOn } = readVariables(given);
  const entrance = keep(await openEntrance(runtime, port));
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
    ...passedOn,
  };
  const { target, ...running } = await runtime.start({ env, folder, postgresUrl, onLog, keep });
  entrance.serve(target);
  demo.serve(createDemoReceiver({ url, apiKey: running.apiKey }, onDemoArrival));
  return { ...running, url, demoUrl: `${demo.url}/demo` };
}

async function openEntrance<Target>(runtime: Runtime<Target>, port: number): Promise<Listener<Target>> {
  try {
    return await runtime.listen(port);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const problem = code === "EADDRINUSE" ? "is already in use" : `cannot be opened (${code})`;
    throw new StartupError(`Port ${port} ${problem}. Free it, or set PORT to another number.`, { cause });
  }
}
