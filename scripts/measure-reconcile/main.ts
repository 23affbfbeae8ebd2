// Measures reconciles of sets of several sizes. The app and Tickless each run on Node, under a capped heap.
// npm run measure-reconcile -- [--cap 96] [sizes, by default 20000 200000]
import { once } from "node:events";
import { parseArgs } from "node:util";
import { listenForRequests } from "../../src/local/loopback.js";
import { openPostgres } from "../../stack/stand-ins/sql-backends.js";
import { bundleForNode, startCapped } from "../rig/capped.js";
import { openDeployment } from "../rig/deployment.js";
import { format, table, wholeNumberFrom } from "../rig/numbers.js";
import { currentRelease } from "../rig/releases.js";
import { startPostgres, startRedis } from "../servers.js";
import type { Job, Outcome } from "./app.js";

/** An unchanged set of 20,000 must move under 3 MB. */
const MAX_BYTES_PER_UNCHANGED_ROW = 150;

const { values, positionals } = parseArgs({
  options: { cap: { type: "string", default: "96" } },
  allowPositionals: true,
});
const sizes = positionals.length > 0 ? positionals.map(wholeNumberFrom(1000)) : [20_000, 200_000];

// Without autovacuum the statistics are at their worst, and only Tickless takes transaction ids.
const [postgres, redis] = await Promise.all([startPostgres({ fsync: "off", autovacuum: "off" }), startRedis()]);
const [database, release] = await Promise.all([openPostgres(postgres.url), currentRelease()]);
const deployment = await openDeployment({ postgresUrl: postgres.url, redisUrl: redis.url, release, onLog() {} });

// Tickless reaches Neon's stand-in through this, which counts the bytes.
let databaseBytes = 0;
const databaseUrl = new URL(String(deployment.env.DATABASE_URL));
const [meter, neonPort] = [await listenForRequests(), databaseUrl.port];
meter.serve(async (request) => {
  const body = await request.arrayBuffer();
  const headers = [...request.headers].filter(([name]) => /^(neon-|content-type)/.test(name));
  const address = Object.assign(new URL(request.url), { port: neonPort });
  const response = await fetch(address, { method: "POST", headers, body });
  const answer = await response.arrayBuffer();
  databaseBytes += body.byteLength + answer.byteLength;
  return new Response(answer, { status: response.status });
});
databaseUrl.port = String(meter.port);

async function start(path: string): ReturnType<typeof startCapped> {
  const env = { ...deployment.env, DATABASE_URL: databaseUrl.href };
  const child = await startCapped(await bundleForNode(new URL(path, import.meta.url)), values.cap, env);
  return child.once("exit", (code, signal) => {
    console.log(`${path} ended: ${signal === "SIGABRT" ? "out of memory" : (signal ?? code)}`);
    process.exit(1);
  });
}

/** It goes up with each transaction that writes or locks a row. */
async function nextTransactionId(): Promise<number> {
  const { rows } = await database.query({ query: "select pg_snapshot_xmax(pg_current_snapshot())", params: [] });
  return Number(rows[0]?.[0]);
}

const [, app] = await Promise.all([start("../measure-memory/host.ts"), start("app.ts")]);
const lines: string[][] = [];
const faults: string[] = [];

async function measure(name: string, job: Job, expected: Partial<Outcome["report"]>): Promise<void> {
  const [began, firstId, bytesBefore] = [performance.now(), await nextTransactionId(), databaseBytes];
  app.send(job);
  const [{ report, requests, bytes }] = (await once(app, "message")) as [Outcome];
  const seconds = (performance.now() - began) / 1000;
  const writes = (await nextTransactionId()) - firstId;
  const megabytes = [bytes, databaseBytes - bytesBefore].map((count) => format(count / 1e6, 1));
  lines.push([format(job.users), name, format(seconds, 1), format(requests), ...megabytes, format(writes)]);
  console.error(lines.at(-1)?.join("  "));

  const wanted = JSON.stringify({ created: 0, updated: 0, unchanged: 0, cancelled: 0, errors: [], ...expected });
  if (JSON.stringify(report) !== wanted) faults.push(`${name}: ${JSON.stringify(report).slice(0, 300)}, not ${wanted}`);
  if (expected.unchanged === job.users && (writes > 0 || bytes > job.users * MAX_BYTES_PER_UNCHANGED_ROW)) {
    faults.push(`${name}: it wrote something, or moved over ${MAX_BYTES_PER_UNCHANGED_ROW} bytes for each row`);
  }
}

for (const [index, users] of sizes.entries()) {
  const job = { workflowId: `digest-${index}`, users, changed: 0 };
  await fetch(deployment.request("PUT", `/workflows/${job.workflowId}`, { url: "https://app.example.com/" }));
  await measure("all new", job, { created: users });
  await measure("unchanged", job, { unchanged: users });
  const changed = Math.floor(users / 40);
  const expected = { updated: changed, cancelled: changed, unchanged: users - 2 * changed };
  await measure("2.5% changed, 2.5% gone", { ...job, changed }, expected);
}
console.log(table(["Rows", "Run", "Seconds", "Requests", "MB, app", "MB, Postgres", "Transactions that wrote"], lines));
console.log(faults.length > 0 ? faults.join("\n") : `All ran under heaps of ${values.cap} MB.`);
process.exit(faults.length > 0 ? 1 : 0);
