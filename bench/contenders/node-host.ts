// Tickless's Node host, in a process of its own. It runs on the peers' Node, and sends with undici's fetch as they do.
import { serve } from "@hono/node-server";
import { createTickless, type Tickless } from "../../src/index.js";
import type { Env } from "../../src/local/variables.js";
import { serveParent } from "../child.js";

let tickless: Tickless;

const methods = {
  async start(env: Env): Promise<void> {
    tickless = createTickless({ env, log: (entry) => entry.level === "info" || console.error(JSON.stringify(entry)) });
    const { hostname, port } = new URL(env.TICKLESS_URL ?? "");
    const options = {
      hostname,
      port: Number(port),
      serverOptions: { keepAliveTimeout: 0 },
      overrideGlobalObjects: false,
    };
    await new Promise((resolve) => serve({ ...options, fetch: (request) => tickless.fetch(request) }, resolve));
  },
  tick: (): Promise<void> => tickless.tick(),
};

export type NodeHost = typeof methods;
serveParent(methods);
