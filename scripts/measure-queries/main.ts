// Times every list, filter, bulk call and metrics query through the real Worker, on a large database.
import { startLocalStack } from "../../stack/worker-runtime.js";
import { startPostgres } from "../servers.js";
import { SEEDED, seedLargeDeployment } from "./seed.js";

const ROUNDS = 5;
const READ_TARGET_MS = 200;
const BULK_TARGET_MS = 2000;

const daysAgo = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString();
const OWNERS = ["workflow_id=workflow-0", "workflow_id=workflow-7", "tenant_id=tenant-0", "tenant_id=tenant-7"];
const FILTERS = [...OWNERS, "workspace_id=workspace-7", "user_id=user-7", "tenant_id=tenant-0&workflow_id=workflow-0"];
const SEARCHES = ["q=reminder", "q=ab", "q=abc", "q=abc1", "q=nothing", "q=abc1&tenant_id=tenant-0"];

const READS = [
  ...["", "limit=500", "offset=150000", ...FILTERS, ...SEARCHES].map((query) => `/schedules?${query}`),
  ...["pending", "running", "paused", "failed"].map((status) => `/schedules?status=${status}`),
  "/schedules?status=pending&tenant_id=tenant-0",
  "/schedules/100",
  "/schedules/reminder?user_id=user-100",
  "/schedules/100/executions",
  ...["", "limit=500", "offset=9000", "trigger=manual", ...FILTERS, ...SEARCHES].map((query) => `/executions?${query}`),
  ...["success", "failed", "pending", "missed"].map((status) => `/executions?status=${status}`),
  "/executions?status=failed&workflow_id=workflow-0",
  `/executions?from=${daysAgo(6)}&to=${daysAgo(5)}`,
  ...["", ...FILTERS].map((query) => `/schedules/metrics?${query}`),
  "/workflows",
];

const BULK_CALLS: [string, object][] = [
  ...["pause", "resume", "cancel", "delete"].map((action): [string, object] => [
    "/schedules/bulk",
    { action, filter: { tenant_id: "tenant-0" } },
  ]),
  ["/schedules/bulk", { action: "pause", filter: { q: "abc" } }],
  ["/executions/retry", { filter: { workflow_id: "workflow-0" } }],
];

const postgres = await startPostgres();
const stack = await startLocalStack({
  env: {
    LOCAL_POSTGRES_URL: postgres.url,
    TICKLESS_TICK_INTERVAL_SECS: "3000",
    TICKLESS_WARM_WINDOW_SECS: "3600",
  },
  // No wake is delivered, so that what is retried does not run beside the next measurement.
  intercept: { qstash: async () => Response.json([]) },
});
console.error(`Writing ${SEEDED.schedules} schedules and ${SEEDED.executions} executions…`);
await seedLargeDeployment(postgres.url);

async function measure(path: string, targetMs: number, body?: object): Promise<boolean> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    const response = await fetch(stack.url + path, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${stack.apiKey}` },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    times.push(performance.now() - began);
    if (!response.ok) throw new Error(`${path}: ${text}`);
  }
  const median = times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] as number;
  const isMet = median < targetMs;
  console.log(
    `${median.toFixed(0).padStart(6)} ms  ${isMet ? "      " : "MISSED"}  ${path} ${JSON.stringify(body) ?? ""}`,
  );
  return isMet;
}

try {
  const met: boolean[] = [];
  for (const path of READS) met.push(await measure(path, READ_TARGET_MS));
  for (const [path, body] of BULK_CALLS) met.push(await measure(path, BULK_TARGET_MS, body));
  console.log(`Medians of ${ROUNDS}: ${met.filter(Boolean).length} of ${met.length} within target.`);
  process.exitCode = met.every(Boolean) ? 0 : 1;
} finally {
  await stack.close();
  await postgres.stop();
}
