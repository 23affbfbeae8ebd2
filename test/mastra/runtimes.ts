// Each starts one instance of the built project, in a process of its own, and gives its port and a way to kill it.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { inject } from "vitest";

export async function vercel(variables, onOutput) {
  const folder = inject("folder");
  const entry = join(folder, ".vercel/output/functions/index.func/index.mjs");
  const env = { ...variables, VERCEL_REGION: "test", NODE_COMPILE_CACHE: join(folder, ".compile-cache") };
  const child = fork(new URL("serve-function.mjs", import.meta.url), [entry], { env, execArgv: [], silent: true });
  onOutput(child.stdout, child.stderr);
  const closed = once(child, "close");
  const [port] = await Promise.race([once(child, "message"), closed.then(() => [])]);
  return { port, kill: () => child.kill("SIGKILL") && closed };
}

export async function cloudflare(bindings, handleRuntimeStdio) {
  const folder = join(inject("folder"), "cloudflare");
  const config = JSON.parse(readFileSync(join(folder, "output/wrangler.json"), "utf8"));
  const modulesRoot = join(folder, "bundle");
  const wasm = readdirSync(modulesRoot).filter((name) => name.endsWith(".wasm"));
  const miniflare = new Miniflare({
    modulesRoot,
    modules: [
      { type: "ESModule", path: join(modulesRoot, "index.js") },
      ...wasm.map((name) => ({ type: "CompiledWasm", path: join(modulesRoot, name) })),
    ],
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    bindings,
    host: "127.0.0.1",
    port: 0,
    cf: false,
    telemetry: { enabled: false },
    handleRuntimeStdio,
  });
  const { port } = await miniflare.ready;
  return { port, kill: () => miniflare.dispose().catch(() => {}) };
}
