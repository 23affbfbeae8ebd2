// List prices in dollars, as of December 2026. docs/costs.md says what is left out.
import type { UnitCosts } from "./unit-costs.js";

export const DAYS = 30;
const MONTH_MS = DAYS * 86_400_000;

/** Over one month. */
export interface Usage {
  executions: number;
  /** Those that the Worker itself serves. */
  requests: number;
  /** Calls of Durable Objects, and their alarms. */
  objectRequests: number;
  /** The time for which each object had work, added up. */
  objectSecs: number;
  objectRows: number;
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
  dollars: {
    workers: number;
    objects: number;
    qstash: number;
    redis: number;
    neonCompute: number;
    neonStorage: number;
  };
}

/** Neon's compute is sized for an average load of at most this share, and to hold a day's history in memory. */
const NEON_LOAD = 0.25;
/** A compute unit is about one core, and this much memory. */
const GB_PER_UNIT = 4;
const NEON_SMALL_SIZES = [0.25, 0.5];
const WAL_BYTES_PER_EXECUTION = 3400;
const GB_PER_OBJECT = 0.128;
/** For 250 MB and any number of commands. */
const REDIS_FIXED_PLAN = 10;

/** Each service is on its free plan if the month fits it. A cold Worker does not fit the free plan's CPU time. */
export function billFor(usage: Usage, units: UnitCosts): Bill {
  const { executions, requests, ticks, sweeps, wakes, messages, commands, awakeMinutes } = usage;
  const furtherExecutions = Math.max(executions - wakes, 0);
  const workerCpuMs =
    (ticks - sweeps) * units.workerMsPerIdleTick +
    sweeps * units.workerMsPerSweep +
    wakes * units.workerMsPerWake +
    furtherExecutions * units.workerMsPerExecution;
  const beyond = (used: number, included: number): number => Math.max(used - included, 0);
  // Cloudflare rounds up what Durable Objects use beyond the plan.
  const wholeMillions = (used: number): number => Math.ceil(used / 1e6);

  const postgresMs = wakes * units.postgresMsPerWake + furtherExecutions * units.postgresMsPerExecution;
  // The history is kept for 30 days by default, so one month of it is stored.
  const gigabytes = (executions * units.bytesPerExecution) / 1e9;
  const needed = Math.max(postgresMs / MONTH_MS / NEON_LOAD, gigabytes / DAYS / GB_PER_UNIT);
  const computeUnits = NEON_SMALL_SIZES.find((size) => size >= needed) ?? Math.ceil(needed);
  const unitHours = (computeUnits * awakeMinutes) / 60;
  // A paid plan keeps a day of write-ahead log by default.
  const walGigabytes = (executions * WAL_BYTES_PER_EXECUTION) / DAYS / 1e9;
  const isNeonFree = unitHours <= 100 && gigabytes <= 1;
  return {
    workerCpuMs,
    computeUnits,
    gigabytes,
    dollars: {
      workers: 5 + (0.3 * beyond(requests, 10e6) + 0.02 * beyond(workerCpuMs, 30e6)) / 1e6,
      objects:
        0.15 * wholeMillions(beyond(usage.objectRequests, 1e6)) +
        12.5 * wholeMillions(beyond(usage.objectSecs * GB_PER_OBJECT, 400_000)) +
        wholeMillions(beyond(usage.objectRows, 50e6)),
      qstash: messages <= 1000 * DAYS ? 0 : messages / 100_000,
      redis: commands <= 500_000 ? 0 : Math.min((0.2 * commands) / 100_000, REDIS_FIXED_PLAN),
      neonCompute: isNeonFree ? 0 : 0.106 * unitHours,
      neonStorage: isNeonFree ? 0 : 0.35 * gigabytes + 0.2 * walGigabytes,
    },
  };
}
