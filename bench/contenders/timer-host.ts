// What `tickless start` runs, in a process of its own.
import { Session } from "node:inspector/promises";
import { startServer } from "../../src/hosts/node-server.js";
import type { Environment } from "../../src/settings.js";
import type { Schema } from "../../src/store/migrate.js";
import { serveParent } from "../child.js";

const session = new Session();
session.connect();

const methods = {
  /** Sends a command of the Chrome DevTools Protocol. */
  inspect: (method: string): Promise<unknown> => session.post(method),
  async start({ env, schema }: { env: Environment; schema: Schema }): Promise<void> {
    await startServer(env, schema, (entry) => entry.level === "info" || console.error(JSON.stringify(entry)));
  },
};

export type TimerHost = typeof methods;
serveParent(methods);
