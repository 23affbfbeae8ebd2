import { check } from "./checker/index.js";
import type { SimulatedDatabase } from "./database.js";
import type { Fault, Wakeups } from "./fault-kinds.js";
import { planSeed } from "./plan-sequences.js";
import { runPlan } from "./run.js";
import { traceOf } from "./trace.js";

export type Report = Awaited<ReturnType<typeof simulate>>;

/** Plans, runs and checks one seed. A failure comes with the trace of the first schedule that it concerns. */
export async function simulate(
  seed: number,
  database: SimulatedDatabase,
  { wholeTrace = false, wakeups = "qstash" as Wakeups } = {},
) {
  const run = await runPlan(planSeed(seed, wakeups), database);
  const { strikes, deliveries, calls } = run.evidence;
  const verdict = check(run.evidence);
  const faults: Partial<Record<Fault, number>> = {};
  for (const { fault } of strikes) faults[fault] = (faults[fault] ?? 0) + 1;
  const [first] = verdict.violations;
  const keys = first?.key && !wholeTrace ? [first.key] : undefined;
  const trace = first || wholeTrace ? traceOf(run, keys) : null;
  return { seed, ...verdict, deliveries: deliveries.length, apiCalls: calls.length, faults, trace };
}
