import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import type { ObjectClass } from "../../src/engine/durable-objects.js";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { LOOPBACK } from "../../src/local/loopback.js";
import { limitedWorker } from "../../stack/limited-worker.js";
import { freePort } from "../servers.js";
import { WORKER_BUNDLE } from "../worker-bundle.js";
import { type Inspector, openInspector } from "./inspector.js";
import { childrenOf } from "./processes.js";

export interface RuntimeOptions {
  script: string;
  bindings?: Record<string, string>;
  /** The classes of Durable Object that the script exports, and that are to be bound. */
  objects?: ObjectClass[];
  /** Where the objects keep their storage and alarms, so that they outlive this runtime. */
  objectsFolder?: string;
  /** The Postgres that the binding HYPERDRIVE reaches. */
  hyperdriveUrl?: string;
  port?: number;
  inspect?: boolean;
  /** Leaves out Cloudflare's six connections, as workerd by itself does. */
  isUnlimited?: boolean;
  onLine?: (line: string) => void;
}

export interface Runtime {
  url: string;
  pid: number;
  inspector?: Inspector;
  close(): Promise<void>;
}

/** By default the very text of dist/worker.js, but made from the source as it is now. */
export async function bundle({ entry, minify = true }: { entry?: string; minify?: boolean } = {}): Promise<string> {
  const entryPoints = entry ? [entry] : WORKER_BUNDLE.entryPoints;
  const { outputFiles } = await build({ ...WORKER_BUNDLE, entryPoints, minify, write: false });
  return outputFiles.map(({ text }) => text).join("");
}

/** Runs a Worker in workerd. Start one at a time: Miniflare does not tell its process id, so it is found by name. */
export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { script, bindings, objects = [], port = 0, onLine = console.error } = options;
  const inspectorPort = options.inspect ? await freePort() : undefined;
  const others = childrenOf(process.pid, "workerd");
  const miniflare = new Miniflare({
    ...(options.isUnlimited ? { ...COMPATIBILITY, modules: true, script } : limitedWorker(script, objects)),
    name: "worker",
    bindings,
    durableObjectsPersist: options.objectsFolder,
    hyperdrives: options.hyperdriveUrl ? { HYPERDRIVE: options.hyperdriveUrl } : undefined,
    host: LOOPBACK,
    port,
    inspectorPort,
    cf: false,
    telemetry: { enabled: false },
    unsafeTriggerHandlers: true,
    // Otherwise every subrequest passes through a second Worker.
    stripCfConnectingIp: false,
    handleRuntimeStdio(...streams: Readable[]) {
      for (const input of streams) createInterface({ input }).on("line", onLine);
    },
  });
  const { origin } = await miniflare.ready;
  const inspector = inspectorPort ? await openInspector(`ws://localhost:${inspectorPort}/core:user:worker`) : undefined;
  const pid = childrenOf(process.pid, "workerd").find((child) => !others.includes(child));
  if (!pid) throw new Error("workerd has died.");
  return {
    url: origin,
    inspector,
    pid,
    async close(): Promise<void> {
      inspector?.close();
      await miniflare.dispose();
    },
  };
}
