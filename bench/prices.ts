// List prices in dollars, as of December 2026. docs/costs.md says what is left out.
import type { UnitCosts } from "./unit-costs.js";

export const DAYS = 30;
const MONTH_MS = DAYS * 86_400_000;

/** Over one month. */
export interface Usage {
  executions: number;
  ticks: number;
  sweeps: number;
  wakes: number;
  messages: number;
  commands: number;
  awakeMinutes: number;
}

export interface Bill {
  workerCpuMs: number;
  computeUnits: number;
  gigabytes: number;
  dollars: { workers: number; qstash: number; redis: number; neonCompute: number; neonStorage: number };
}

/** Neon's compute is sized so that the average load is at most this share of it. A compute unit is about one core. */
const NEON_LOAD = 0.25;
const NEON_SMALLEST = 0.25;

/** Each service is on its free plan if the month fits it. The Worker is on the plan that the usage was counted under. */
export function billFor(usage: Usage, units: UnitCosts, plan: "free" | "paid"): Bill {
  const { executions, ticks, sweeps, wakes, messages, commands, awakeMinutes } = usage;
  const furtherExecutions = Math.max(executions - wakes, 0);
  const workerCpuMs =
    (ticks - sweeps) * units.workerMsPerIdleTick +
    sweeps * units.workerMsPerSweep +
    wakes * units.workerMsPerWake +
    furtherExecutions * units.workerMsPerExecution;
  const requests = ticks + wakes;
  const beyond = (used: number, included: number): number => Math.max(used - included, 0);
  const paidWorkers = 5 + (0.3 * beyond(requests, 10e6) + 0.02 * beyond(workerCpuMs, 30e6)) / 1e6;

  const postgresMs = wakes * units.postgresMsPerWake + furtherExecutions * units.postgresMsPerExecution;
  const computeUnits = Math.max(Math.ceil(postgresMs / MONTH_MS / NEON_LOAD / NEON_SMALLEST), 1) * NEON_SMALLEST;
  const unitHours = (computeUnits * awakeMinutes) / 60;
  // The history is kept for 30 days by default, so one month of it is stored.
  const gigabytes = (executions * units.bytesPerExecution) / 1e9;
  const isNeonFree = unitHours <= 100 && gigabytes <= 1;
  return {
    workerCpuMs,
    computeUnits,
    gigabytes,
    dollars: {
      workers: plan === "free" && requests <= 100_000 * DAYS ? 0 : paidWorkers,
      qstash: messages <= 1000 * DAYS ? 0 : messages / 100_000,
      redis: commands <= 500_000 ? 0 : (0.2 * commands) / 100_000,
      neonCompute: isNeonFree ? 0 : 0.106 * unitHours,
      neonStorage: isNeonFree ? 0 : 0.35 * gigabytes,
    },
  };
}
