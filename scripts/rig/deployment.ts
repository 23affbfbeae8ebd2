import { CLOCK_CLASS } from "../../src/engine/durable-objects.js";
import type { Log } from "../../src/engine/log.js";
import { LOOPBACK } from "../../src/local/loopback.js";
import { type Env, randomToken } from "../../src/local/variables.js";
import { UPSTASH_VARIABLES } from "../../src/settings.js";
import { parseJson } from "../../stack/stand-ins/stand-in.js";
import { freePort } from "../servers.js";
import type { Release } from "./releases.js";
import { type Runtime, startRuntime } from "./runtime.js";
import { type Counts, type StandInOptions, startStandIns } from "./stand-ins.js";

export interface DeploymentOptions extends StandInOptions {
  release: Release;
  env?: Env;
  /** Whether the Worker gets the clock's binding in place of the Redis and QStash variables. */
  usesAlarm?: boolean;
  inspect?: boolean;
  onLog: Log;
}

/** Unlike the local stack, its services outlive its runtime, as hosted ones would. */
export interface Deployment {
  url: string;
  env: Env;
  counts: Counts;
  /** Starts a runtime at the deployment's address. The last one must have been closed. */
  startRuntime(): Promise<Runtime>;
  /** Fires the cron trigger, and waits for its handler. */
  tick(): Promise<void>;
  /** A request to the API, with the root key. */
  request(method: string, path: string, body?: unknown): Request;
  close(): Promise<void>;
}

/** Starts the stand-ins and migrates the database. */
export async function openDeployment(options: DeploymentOptions): Promise<Deployment> {
  const { release, inspect, onLog } = options;
  const standIns = await startStandIns(options);
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const apiKey = randomToken();
  const env: Env = {
    ...standIns.env,
    TICKLESS_URL: url,
    TICKLESS_API_KEY: apiKey,
    TICKLESS_SECRET: randomToken(),
    TICKLESS_ALLOWED_PRIVATE_HOSTS: LOOPBACK,
    ...options.env,
  };
  await release.open(env).migrate();
  const isGiven = (name: string): boolean => !options.usesAlarm || !UPSTASH_VARIABLES.includes(name);
  const bindings = Object.fromEntries(Object.entries(env).filter(([name]) => isGiven(name)));
  const objects = [...release.objects, ...(options.usesAlarm ? [CLOCK_CLASS] : [])];

  function onLine(line: string): void {
    const entry = line.startsWith("{") ? (parseJson(line) as Parameters<Log>[0] | undefined) : undefined;
    onLog(entry ?? { level: "warn", event: "output", message: line });
  }
  return {
    url,
    env,
    counts: standIns.counts,
    close: standIns.close,
    startRuntime: () => startRuntime({ script: release.script, objects, bindings, port, inspect, onLine }),
    async tick(): Promise<void> {
      const response = await fetch(`${url}/cdn-cgi/handler/scheduled`);
      const outcome = await response.text();
      if (!response.ok) throw new Error(`The cron trigger ended with "${outcome}".`);
    },
    request(method: string, path: string, body?: unknown): Request {
      const headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
      return new Request(url + path, { method, headers, body: JSON.stringify(body) });
    },
  };
}
