import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { LOOPBACK } from "../../src/local/loopback.js";
import { freePort } from "../servers.js";
import { WORKER_BUNDLE } from "../worker-bundle.js";
import { type Inspector, openInspector } from "./inspector.js";
import { childrenOf } from "./processes.js";

export interface RuntimeOptions {
  script: string;
  bindings?: Record<string, string>;
  port?: number;
  inspect?: boolean;
  onLine?: (line: string) => void;
}

export interface Runtime {
  url: string;
  pid(): number;
  inspector?: Inspector;
  close(): Promise<void>;
}

/** By default the very text of dist/worker.js, but made from the source as it is now. */
export async function bundle({ entry, minify = true }: { entry?: string; minify?: boolean } = {}): Promise<string> {
  const entryPoints = entry ? [entry] : WORKER_BUNDLE.entryPoints;
  const { outputFiles } = await build({ ...WORKER_BUNDLE, entryPoints, minify, write: false });
  return outputFiles.map(({ text }) => text).join("");
}

/** Runs a Worker in workerd. One at a time: Miniflare does not tell its process id, so it is found by name. */
export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { script, bindings, port = 0, onLine = console.error } = options;
  const inspectorPort = options.inspect ? await freePort() : undefined;
  const miniflare = new Miniflare({
    ...COMPATIBILITY,
    name: "worker",
    modules: [{ type: "ESModule", path: "worker.js", contents: script }],
    bindings,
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
  return {
    url: origin,
    inspector,
    pid(): number {
      const [pid, another] = childrenOf(process.pid, "workerd");
      if (!pid || another) throw new Error(pid ? "Two runtimes are running." : "workerd has died.");
      return pid;
    },
    async close(): Promise<void> {
      inspector?.close();
      await miniflare.dispose();
    },
  };
}
