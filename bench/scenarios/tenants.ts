// What one tenant's legal load costs the others on a workflow with a limit, on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { format, range } from "../../scripts/rig/numbers.js";
import { familyCpuSeconds } from "../../scripts/rig/processes.js";
import { iso } from "../../src/core/time.js";
import { withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { type Bench, DEFAULT_IN_FLIGHT, ON_LOOPBACK } from "../context.js";
import { inSlots, latenessMs, measure, type Round } from "../measure.js";
import { showLateness } from "../tables.js";

const CONDITIONS = { ...ON_LOOPBACK, inFlight: DEFAULT_IN_FLIGHT };
const WRITERS = 4;
const GIVE_UP_AFTER_MS = 90_000;

export async function writersScenario(bench: Bench): Promise<void> {
  const title = `Ten a second, while ${WRITERS} clients upsert batches of 100 far-off timers`;
  const rounds = new Map<string, Round[]>();
  for (const max_concurrency of [null, 500]) {
    await withWorker(bench, CONDITIONS, async (tickless) => {
      await tickless.putWorkflow("job", { max_concurrency });
      const writing = { until: Date.now() + GIVE_UP_AFTER_MS };
      const writers = range(WRITERS).map((writer) => keepUpserting(tickless, writer, writing));
      const round = await measure(bench, tickless, { offsets: inSlots(10, 10), loadMs: 2000 }).finally(() => {
        writing.until = 0;
        return Promise.all(writers);
      });
      rounds.set(max_concurrency ? "with a cap of 500" : "with no limit", [round]);
    });
  }
  showLateness(bench, title, rounds);
  const measured = latenessMs(rounds.get("with a cap of 500") ?? [], 0.99);
  bench.report.target({ name: `${title}: p99 with a cap`, measured, unit: "ms", is: "under", bound: 2000 });
}

async function keepUpserting(tickless: Tickless, writer: number, writing: { until: number }): Promise<void> {
  for (let batch = 0; Date.now() < writing.until; batch++) {
    const run_at = `${300 + (batch % 2)}d`;
    await tickless.create(range(100).map((index) => ({ run_at, tenant_id: "busy", key: `${writer}:${index}` })));
  }
}

export async function callbacksScenario(bench: Bench): Promise<void> {
  const title = "A concurrency of 1 by tenant, two runs for each, and callbacks that stay open";
  const sizes = [bench.size(500), bench.size(5000)] as const;
  const seconds = [await cpuToStart(bench, sizes[0]), await cpuToStart(bench, sizes[1])] as const;
  bench.report.table(
    title,
    ["Tenants", ...sizes.map((size) => format(size))],
    [["PostgreSQL's CPU, s", ...seconds.map((each) => format(each, 2))]],
  );
  const measured = seconds[1] / seconds[0];
  bench.report.target({ name: `${title}: ten times the tenants`, measured, unit: "times", is: "at most", bound: 12 });
}

/** PostgreSQL's CPU time until each tenant has one run open and the other parked. */
async function cpuToStart(bench: Bench, tenants: number): Promise<number> {
  const consumer = createServer((_request, response) =>
    response.writeHead(202, { "tickless-status": "running" }).end(),
  );
  await once(consumer.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(consumer.address() as AddressInfo).port}`;
  return withWorker(bench, CONDITIONS, async (tickless) => {
    await tickless.putWorkflow("job", { url, limits: [{ concurrency: 1, by: "tenant_id" }] });
    const dueAt = Date.now() + 4000 + 3 * tenants;
    await tickless.create(
      range(2 * tenants).map((index) => ({ run_at: iso(dueAt), tenant_id: `t${index % tenants}` })),
    );
    await tickless.sql.query("vacuum analyze");
    await sleep(dueAt - Date.now());
    const before = familyCpuSeconds(bench.postgres.pid());
    const unsettled = `select where exists (select from tickless.gates where due_at is not null) or exists (
      select from tickless.executions where finished_at is null and due_at < now() + interval '5 minutes')`;
    while ((await tickless.sql.query(unsettled)).rowCount) {
      if (Date.now() > dueAt + GIVE_UP_AFTER_MS) throw new Error(`${tenants} tenants were not served in time.`);
      await sleep(200);
    }
    return familyCpuSeconds(bench.postgres.pid()) - before;
  }).finally(() => consumer.close());
}
