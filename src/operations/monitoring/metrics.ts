import { LIMITS } from "../../contract/limits.js";
import type { Metrics, MetricsQuery } from "../../contract/status.js";
import { iso } from "../../core/time.js";
import { countByStatus } from "../../engine/wakeups/metrics-snapshot.js";
import { type Measurements, measure } from "../../store/monitoring/metrics.js";
import { authorize, type Call } from "../caller.js";

const HOUR_MS = 3_600_000;
const HOURS = 24;

/** The start of the first hour that metrics cover. */
function firstHour(now: number): number {
  return (Math.floor(now / HOUR_MS) + 1 - HOURS) * HOUR_MS;
}

export async function getMetrics(call: Call, filter: MetricsQuery): Promise<Metrics> {
  const scope = authorize(call, "schedules:read");
  const now = call.clock.now();
  const hours = Array.from({ length: HOURS }, (_, index) => firstHour(now) + index * HOUR_MS);
  const overdueBefore = now - call.settings.staleThresholdSecs * 1000;
  const [measured, status] = await Promise.all([
    measure(call.database, scope, filter, { now, overdueBefore, hours }),
    call.wakeups.monitor.status().catch(() => null),
  ]);
  const by_status = countByStatus(measured);
  return {
    total: Object.values(by_status).reduce((sum, count) => sum + count),
    by_status,
    overdue: measured.overdue,
    waiting: measured.waiting,
    longest_wait_secs: measured.waiting_since ? Math.max(Math.floor((now - measured.waiting_since) / 1000), 0) : null,
    retrying: measured.retrying,
    ...summarise(measured, null),
    outcomes_capped: measured.outcomes.some(({ rows }) => rows >= LIMITS.countedExecutions),
    hours: hours.map((hour) => ({ hour: iso(hour), ...summarise(measured, hour) })),
    last_tick_at: iso(status?.heartbeat ?? null),
  };
}

/** Of one hour, or with null of all. */
function summarise(measured: Measurements, hour: number | null): Pick<Metrics, "outcomes" | "lateness_ms"> {
  const outcomes = { success: 0, failed: 0, cancelled: 0, skipped: 0, missed: 0 };
  for (const each of measured.outcomes) {
    if (hour === null || each.hour === hour) outcomes[each.status as keyof typeof outcomes] += each.runs;
  }
  const ranks = measured.lateness.find((each) => each.hour === hour)?.ranks;
  const [p50 = null, p95 = null, p99 = null, max = null] = ranks ?? [];
  return { outcomes, lateness_ms: { p50, p95, p99, max } };
}
