// The CPU of the whole workerd process, which includes its sockets and Miniflare's entry Worker.
import { format, range } from "../../scripts/rig/numbers.js";
import { cpuSeconds } from "../../scripts/rig/processes.js";
import { iso } from "../../src/core/time.js";
import { WarmWindow } from "../../src/engine/wakeups/qstash/warm-window.js";
import { readSettings } from "../../src/settings.js";
import { withWorker } from "../contenders/index.js";
import type { Tickless } from "../contenders/tickless.js";
import { BATCH_SIZE, type Bench, DEFAULT_IN_FLIGHT, ON_LOOPBACK } from "../context.js";
import { atOnce, measure, type Round, type Work } from "../measure.js";
import { saveUnitCosts, UNIT_NAMES, type UnitCosts } from "../unit-costs.js";

const TICKS = 100;
const LONE_WAKES = 6;

/** Ticks sweep for about a minute after each write. To spare the wait, this moves the mark that says so. */
async function msPerTick({ deployment, counts, pid }: Tickless, sweeps: boolean): Promise<number> {
  const { url, databaseUrl, upstash } = readSettings(deployment.env, "cloudflare");
  if (!upstash) throw new Error("This scenario measures the arrangement with QStash.");
  const window = new WarmWindow({ url, databaseUrl, ...upstash }, () => (work) => work(AbortSignal.timeout(5000)));
  await window.markDirty(sweeps ? Date.now() + 60_000 : 0);
  await deployment.tick();
  const before = { cpu: cpuSeconds(pid), calls: counts.databaseCalls };
  for (let done = 0; done < TICKS; done++) await deployment.tick();
  const haveSwept = counts.databaseCalls > before.calls;
  if (haveSwept !== sweeps) throw new Error(`The ticks ${haveSwept ? "were not" : "were"} idle.`);
  return ((cpuSeconds(pid) - before.cpu) * 1000) / TICKS;
}

function tenantsRuns(tickless: Tickless, dues: number[]): Promise<unknown> {
  return tickless.create(dues.map((due) => ({ every: "1d", start_at: iso(due), max_runs: 1, tenant_id: "tenant-1" })));
}

/** In a table packed tight. */
async function bytesPerExecution({ sql }: Tickless): Promise<number> {
  await sql.query("delete from tickless.executions where tenant_id is null");
  await sql.query("vacuum full tickless.executions");
  const size = "pg_total_relation_size('tickless.executions')::float8 / count(*)";
  return (await sql.query(`select ${size} as bytes from tickless.executions`)).rows[0].bytes;
}

export async function cpuScenario(bench: Bench): Promise<void> {
  const msEach = ({ cpu, arrivals }: Round, process: "sender" | "postgres"): number =>
    (cpu[process] * 1000) / arrivals.length;
  const costs = await withWorker(
    bench,
    { ...ON_LOOPBACK, inFlight: DEFAULT_IN_FLIGHT },
    async (tickless): Promise<UnitCosts> => {
      bench.report.progress("Unit costs");
      const wakes = await measure(bench, tickless, { offsets: range(LONE_WAKES) });
      const work: Work<Tickless> = { offsets: atOnce(bench.size(4000)), answerMs: [100, 100], load: tenantsRuns };
      const burst = await measure(bench, tickless, work);
      await tickless.putWorkflow("job", { batch: { size: BATCH_SIZE } });
      const batches = await measure(bench, tickless, work);
      return {
        workerMsPerIdleTick: await msPerTick(tickless, false),
        workerMsPerSweep: await msPerTick(tickless, true),
        workerMsPerWake: msEach(wakes, "sender"),
        workerMsPerExecution: msEach(burst, "sender"),
        postgresMsPerWake: msEach(wakes, "postgres"),
        postgresMsPerExecution: msEach(burst, "postgres"),
        workerMsPerBatchItem: msEach(batches, "sender"),
        postgresMsPerBatchItem: msEach(batches, "postgres"),
        bytesPerExecution: await bytesPerExecution(tickless),
      };
    },
  );

  const units = Object.keys(UNIT_NAMES) as (keyof UnitCosts)[];
  for (const unit of units) costs[unit] = Number(costs[unit].toPrecision(3));
  const rows = units.map((unit) => [UNIT_NAMES[unit], format(costs[unit], 2)]);
  bench.report.table("Unit costs, once warm", ["", "Measured"], rows);
  if (bench.options.saveUnitCosts) saveUnitCosts(costs);
}
