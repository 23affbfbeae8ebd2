// Shows that the largest legal requests, and a burst of the largest payloads, pass on the Node host under a capped heap.
// npm run measure-memory -- [--cap 96] [part of a case's name]
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { LIMITS } from "../../src/contract/limits.js";
import { LOOPBACK, listenForRequests } from "../../src/local/loopback.js";
import { bundleForNode, startCapped } from "../rig/capped.js";
import { openDeployment } from "../rig/deployment.js";
import { currentRelease } from "../rig/releases.js";
import { startPostgres, startRedis } from "../servers.js";
import { CASES, CRON_SECRET, type Stage } from "./cases.js";

const { values, positionals } = parseArgs({
  options: { cap: { type: "string", default: "96" } },
  allowPositionals: true,
});
const [postgres, redis, consumer] = await Promise.all([
  startPostgres({ fsync: "off" }),
  startRedis(),
  listenForRequests(),
]);
const hostFile = await bundleForNode(new URL("host.ts", import.meta.url));
const release = await currentRelease();
const deployment = await openDeployment({
  postgresUrl: postgres.url,
  redisUrl: redis.url,
  release,
  env: { CRON_SECRET },
  onLog() {},
});

let delivered = 0;
consumer.serve(async (request) => {
  await request.arrayBuffer();
  delivered++;
  return new Response(`[${"{},".repeat(LIMITS.resultBytes / 3 - 2)}{}]`);
});

const stage: Stage = {
  consumerUrl: `http://${LOOPBACK}:${consumer.port}/`,
  delivered: () => delivered,
  async send(status, line, body, headers = {}) {
    const [method, path] = line.split(" ");
    const response = await fetch(deployment.url + path, {
      method,
      // Close to its cap, a heap is collected over and over instead of failing.
      signal: AbortSignal.timeout(60_000),
      headers: { authorization: `Bearer ${deployment.env.TICKLESS_API_KEY}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (response.status !== status) throw new Error(`${line} answered ${response.status}: ${text.slice(0, 300)}`);
    return text;
  },
};

const startHost = (): Promise<ChildProcess> => startCapped(hostFile, values.cap, deployment.env);

async function stop(host: ChildProcess): Promise<void> {
  if (host.kill("SIGKILL")) await once(host, "exit");
}

const chosen = Object.entries(CASES).filter(([name]) => name.includes(positionals[0] ?? ""));
let host = await startHost();
let failures = chosen.length > 0 ? 0 : 1;
await stage.send(200, "PUT /workflows/job", { url: stage.consumerUrl });
for (const [name, run] of chosen) {
  const began = performance.now();
  try {
    await run(stage);
    await stage.send(200, "GET /keys");
    console.log(`ok      ${name} (${Math.round((performance.now() - began) / 1000)} s)`);
  } catch (error) {
    failures++;
    await stop(host);
    console.log(`FAILED  ${name}: ${host.signalCode === "SIGABRT" ? "out of memory" : (error as Error).message}`);
    host = await startHost();
  }
}
await stop(host);
console.log(`${chosen.length} cases under a heap of ${values.cap} MB: ${failures} failed.`);
process.exit(failures > 0 ? 1 : 0);
