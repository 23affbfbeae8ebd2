import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Miniflare } from "miniflare";
import { expect } from "vitest";
import { unstable_readConfig } from "wrangler";
import { listenForConnections } from "../../src/local/loopback.js";
import { SECRETS, startServices } from "../hosts/services.js";
import { run } from "./run.js";

/** Starts a build with these variables. `tick` does what the host's cron trigger would. */
export type Runtime = (
  env: Record<string, string>,
  onOutput: (...streams) => void,
) => Promise<{ port: number; tick(): Promise<Response>; close(): Promise<unknown> }>;

/** Builds a folder with wrangler, for Miniflare to run with the date, flags and objects of that folder's configuration. */
export async function buildWorker(folder, { scratch, clone }, withWrangler = clone): Promise<Runtime> {
  const out = mkdtempSync(join(scratch, "worker-"));
  await run(folder, join(withWrangler, "node_modules/.bin/wrangler"), "deploy", "--dry-run", "--outdir", out);
  const config = unstable_readConfig({ config: join(folder, "wrangler.toml") });
  expect(config.triggers.crons).toEqual(["* * * * *"]);
  expect(config.compatibility_flags).toEqual(["global_fetch_strictly_public"]);
  const contents = readFileSync(join(out, config.main.replace(/.*\/|\.\w+$/g, "").concat(".js")), "utf8");
  return async (bindings, handleRuntimeStdio) => {
    const miniflare = new Miniflare({
      modules: [{ type: "ESModule", path: "worker.js", contents }],
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      bindings,
      durableObjects: Object.fromEntries(
        config.durable_objects.bindings.map(({ name, class_name }) => [
          name,
          { className: class_name, useSQLite: true },
        ]),
      ),
      host: "127.0.0.1",
      port: 0,
      cf: false,
      telemetry: { enabled: false },
      unsafeTriggerHandlers: true,
      handleRuntimeStdio,
    });
    const url = await miniflare.ready;
    return {
      port: Number(url.port),
      tick: () => fetch(new URL("/cdn-cgi/handler/scheduled", url)),
      close: () => miniflare.dispose(),
    };
  };
}

/** Runs an entry in a Node process of its own, which is ticked as Vercel's cron does it. */
export function onNode(entry, cronPath): Runtime {
  return async (env, onOutput) => {
    const child = fork(new URL("serve-node.mjs", import.meta.url), [entry], { env, execArgv: [], silent: true });
    onOutput(child.stdout, child.stderr);
    const closed = once(child, "close");
    const [port] = await Promise.race([once(child, "message"), closed.then(() => [])]);
    const headers = { authorization: `Bearer ${env.CRON_SECRET}` };
    return {
      port,
      tick: () => fetch(`http://127.0.0.1:${port}${cronPath}`, { headers }),
      close: () => child.kill() && closed,
    };
  };
}

/** A deployment for the end-to-end tests: the runtime, fresh stand-ins, and one tick. */
export async function deploy(runtime: Runtime, { path = "", settings = SECRETS, prepare = undefined } = {}) {
  const [services, entrance] = await Promise.all([startServices({ migrate: !prepare }), listenForConnections(0)]);
  const url = entrance.url + path;
  const env = { ...settings, ...services.env, TICKLESS_URL: url };
  await prepare?.(env);
  const log = [];
  const host = await runtime(env, (...streams) => {
    for (const input of streams) createInterface({ input }).on("line", (line) => log.push(line));
  });
  expect(host.port, log.join("\n")).toBeDefined();
  entrance.serve(host.port);
  expect((await host.tick()).status, log.join("\n")).toBe(200);
  return {
    url,
    apiKey: env.TICKLESS_API_KEY,
    log,
    qstashCalls: services.qstashCalls,
    async close() {
      await host.close();
      await Promise.all([entrance.close(), services.close()]);
    },
  };
}
