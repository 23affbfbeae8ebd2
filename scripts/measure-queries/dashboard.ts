// Times the dashboard's pages through the real Worker, on a large database.
import { gzipSync } from "node:zlib";
import { startLocalStack } from "../../stack/worker-runtime.js";
import { startPostgres } from "../servers.js";
import { SEEDED, seedLargeDeployment } from "./seed.js";

const ROUNDS = 7;
const TARGET_MS = 300;
const LIST_QUERIES = ["", "q=reminder", "q=abc1", "workflowId=workflow-0", "tenantId=tenant-7", "page=300"];
const PAGES = [
  "",
  ...[...LIST_QUERIES, "status=pending", "status=paused"].map((query) => `/schedules?${query}`),
  "/schedules/100",
  "/schedules/100/edit",
  "/schedules/new",
  ...[...LIST_QUERIES, "status=failed"].map((query) => `/executions?${query}`),
  "/workflows",
];
const SCOPED_PAGES = ["", "/schedules", "/executions"];

const postgres = await startPostgres();
const stack = await startLocalStack({
  env: { LOCAL_POSTGRES_URL: postgres.url, TICKLESS_TICK_INTERVAL_SECS: "3000", TICKLESS_WARM_WINDOW_SECS: "3600" },
});

async function signIn(key: string): Promise<string> {
  const request = { method: "POST", headers: { origin: stack.url }, body: new URLSearchParams({ key }) };
  const { headers } = await fetch(`${stack.url}/dashboard/sign-in`, { ...request, redirect: "manual" });
  return headers.get("set-cookie")?.split(";")[0] ?? "";
}

async function createTenantKey(): Promise<string> {
  const body = JSON.stringify({ name: "measure", permissions: ["schedules:read"], tenant_id: "tenant-0" });
  const headers = { authorization: `Bearer ${stack.apiKey}` };
  return (await (await fetch(`${stack.url}/keys`, { method: "POST", headers, body })).json()).key;
}

async function load(path: string, cookie = ""): Promise<string> {
  const response = await fetch(stack.url + path, { headers: { cookie }, redirect: "manual" });
  if (response.status !== 200) throw new Error(`${path} answered ${response.status}.`);
  return response.text();
}

async function isFast(path: string, cookie: string, who: string): Promise<boolean> {
  const times: number[] = [];
  while (times.length < ROUNDS) {
    const began = performance.now();
    await load(`/dashboard${path}`, cookie);
    times.push(Math.round(performance.now() - began));
  }
  const median = times.sort((a, b) => a - b)[ROUNDS >> 1] as number;
  console.log(`${median} ms\t${median < TARGET_MS ? "" : "MISSED"}\t${who}\t/dashboard${path}`);
  return median < TARGET_MS;
}

try {
  console.error(`Writing ${SEEDED.schedules} schedules and ${SEEDED.executions} executions…`);
  await seedLargeDeployment(postgres.url);
  const [root, tenant] = [await signIn(stack.apiKey), await signIn(await createTenantKey())];
  const firstExecution = /\/executions\/exe_\w+/.exec(await load("/dashboard/executions", root)) ?? [];
  const results: boolean[] = [];
  for (const path of [...PAGES, ...firstExecution]) results.push(await isFast(path, root, "root"));
  for (const path of SCOPED_PAGES) results.push(await isFast(path, tenant, "tenant"));
  for (const [asset] of (await load("/dashboard/sign-in")).matchAll(/\/dashboard\/assets\/[\w.]+/g)) {
    console.log(`${gzipSync(await load(asset)).length} bytes gzipped\t${asset}`);
  }
  process.exitCode = results.includes(false) ? 1 : 0;
} finally {
  await stack.close();
  await postgres.stop();
}
