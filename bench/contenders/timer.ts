import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { distantServer } from "../../scripts/rig/distance.js";
import { compileForNode } from "../../scripts/rig/releases.js";
import { freePort } from "../../scripts/servers.js";
import { readSchema } from "../../src/schema/index.js";
import { startChild } from "../child.js";
import { type Bench, type Conditions, createDatabase, TIMER } from "../context.js";
import type { Contender } from "../measure.js";
import { type Api, openApi } from "./api.js";
import type { TimerHost } from "./timer-host.js";

/** A wake begins 400 ms before its slot. */
const LEAD_MS = 600;

/** `tickless start`, with its defaults, on a database of its own at the same distance as the others'. */
export async function startTimer(bench: Bench, { distance }: Conditions): Promise<Contender & Api> {
  const database = await createDatabase(bench);
  const distant = distance.postgresMs > 0 ? await distantServer(database.url, distance.postgresMs) : undefined;
  const port = await freePort();
  const env = {
    DATABASE_URL: (distant ?? database).url,
    HOST: "127.0.0.1",
    PORT: port,
    TICKLESS_URL: `http://127.0.0.1:${port}`,
    TICKLESS_API_KEY: randomBytes(32).toString("hex"),
    TICKLESS_SECRET: randomBytes(32).toString("hex"),
    TICKLESS_ALLOWED_PRIVATE_HOSTS: "127.0.0.1",
  };
  const child = await startChild<TimerHost>(
    await compileForNode(fileURLToPath(new URL("timer-host.ts", import.meta.url))),
    bench.peerNode(),
  );
  await child.call("start", { env, schema: readSchema() });
  const headers = { authorization: `Bearer ${env.TICKLESS_API_KEY}` };
  const api = await openApi(bench, TIMER, database.client, (method, path, body) =>
    fetch(env.TICKLESS_URL + path, { method, headers, body: JSON.stringify(body) }),
  );
  return {
    ...api,
    name: TIMER,
    pid: child.pid,
    leadMs: LEAD_MS,
    inspector: { send: (method) => child.call("inspect", method) as Promise<never> },
    storeRequests: distant?.requests,
    async settle(): Promise<void> {
      const running = "select from tickless.executions where status = 'running' limit 1";
      while ((await database.client.query(running)).rowCount) await sleep(50);
    },
    async close(): Promise<void> {
      await child.close();
      distant?.close();
      await database.drop();
    },
  };
}
