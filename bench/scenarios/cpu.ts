// The CPU of the whole workerd process, which includes its sockets and Miniflare's entry Worker.
import { format, median, range } from "../../scripts/rig/numbers.js";
import { cpuSeconds } from "../../scripts/rig/processes.js";
import { iso } from "../../src/core/time.js";
import { WarmWindow } from "../../src/engine/warm-window.js";
import { readSettings } from "../../src/settings.js";
import { startTickless, type Tickless } from "../contenders/tickless.js";
import type { Bench } from "../context.js";
import { atOnce, type Load, measure } from "../measure.js";
import { medianOf, repeat, withWarm } from "../rounds.js";
import { saveUnitCosts, UNIT_NAMES, type UnitCosts } from "../unit-costs.js";
import { baselineBursts } from "./compare.js";

const FREE_PLAN_MS = 10;
const TICKS = 50;
const LONE_WAKES = 5;
/** The most that one invocation claims on the free plan. */
const FREE_PLAN_EXECUTIONS = 20;

/** Ticks sweep for about a minute after each write. To spare the wait, this moves the mark that says so. */
async function msPerTick({ deployment, counts, pid }: Tickless, sweeps: boolean): Promise<number> {
  const window = new WarmWindow(readSettings(deployment.env, "cloudflare"), (work) => work(AbortSignal.timeout(5000)));
  await window.markDirty(sweeps ? Date.now() + 60_000 : 0);
  await deployment.tick();
  const before = { cpu: cpuSeconds(pid), calls: counts.databaseCalls };
  for (let done = 0; done < TICKS; done++) await deployment.tick();
  const haveSwept = counts.databaseCalls > before.calls;
  if (haveSwept !== sweeps) throw new Error(`The ticks ${haveSwept ? "were not" : "were"} idle.`);
  return ((cpuSeconds(pid) - before.cpu) * 1000) / TICKS;
}

/** Of a tenant's execution that succeeded at once, in a table packed tight. */
async function bytesPerExecution(bench: Bench, tickless: Tickless): Promise<number> {
  const load: Load = async (dues) => {
    const once = (due: number): object => ({ every: "1d", start_at: iso(due), max_runs: 1, tenant_id: "tenant-1" });
    await tickless.create(dues.map(once));
  };
  await measure(bench, tickless, atOnce(2000), load);
  await tickless.sql.query("vacuum full tickless.executions");
  const size =
    "select pg_total_relation_size('tickless.executions')::float8 / count(*) as bytes from tickless.executions";
  return (await tickless.sql.query(size)).rows[0].bytes;
}

export async function cpuScenario(bench: Bench): Promise<void> {
  const { report } = bench;
  const burst = await baselineBursts(bench);
  const msEach = (process: "sender" | "postgres"): number =>
    medianOf(burst, ({ cpu, arrivals }) => (cpu[process] * 1000) / arrivals.length);

  const costs = await withWarm(bench, startTickless(bench), async (tickless): Promise<UnitCosts> => {
    const wakes = await repeat(bench, "lone wakes", () => measure(bench, tickless, range(LONE_WAKES)));
    const ticks = async (sweeps: boolean): Promise<number> =>
      median(await repeat(bench, sweeps ? "sweeps" : "idle ticks", () => msPerTick(tickless, sweeps)));
    return {
      workerMsPerIdleTick: await ticks(false),
      workerMsPerSweep: await ticks(true),
      workerMsPerWake: medianOf(wakes, ({ cpu }) => (cpu.sender * 1000) / LONE_WAKES),
      workerMsPerExecution: msEach("sender"),
      postgresMsPerWake: medianOf(wakes, ({ cpu }) => (cpu.postgres * 1000) / LONE_WAKES),
      postgresMsPerExecution: msEach("postgres"),
      bytesPerExecution: await bytesPerExecution(bench, tickless),
    };
  });

  const units = Object.keys(UNIT_NAMES) as (keyof UnitCosts)[];
  for (const unit of units) costs[unit] = Number(costs[unit].toPrecision(3));
  const rows = units.map((unit) => [UNIT_NAMES[unit], format(costs[unit], 2)]);
  report.table("Unit costs, once warm", ["", "Measured"], rows);
  const perInvocation = {
    "idle tick": costs.workerMsPerIdleTick,
    "tick that sweeps": costs.workerMsPerSweep,
    "wake with one execution": costs.workerMsPerWake,
    "wake with twenty (the sum)": costs.workerMsPerWake + (FREE_PLAN_EXECUTIONS - 1) * costs.workerMsPerExecution,
  };
  for (const [name, measured] of Object.entries(perInvocation)) {
    report.target({ name: `Free plan's CPU: ${name}`, measured, unit: "ms", is: "at most", bound: FREE_PLAN_MS });
  }
  if (bench.options.saveUnitCosts) saveUnitCosts(costs);
}
