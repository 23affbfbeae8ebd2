import { LIMITS } from "../contract/limits.js";
import { type Metrics, type MetricsQuery, OUTCOMES } from "../contract/status.js";
import { iso } from "../core/time.js";
import { type Measurements, measure } from "../store/metrics.js";
import { authorize, type Call } from "./caller.js";

const HOUR_MS = 3_600_000;
const HOURS = 24;

export async function getMetrics(call: Call, filter: MetricsQuery): Promise<Metrics> {
  const scope = authorize(call, "schedules:read");
  const now = call.clock.now();
  const hours = Array.from({ length: HOURS }, (_, index) => (Math.floor(now / HOUR_MS) + index + 1 - HOURS) * HOUR_MS);
  const overdueBefore = now - call.settings.staleThresholdSecs * 1000;
  const [{ states, running, overdue, waiting, buckets }, lastTick] = await Promise.all([
    measure(call.database, scope, filter, { now, overdueBefore, hours, statuses: OUTCOMES }),
    call.warmWindow.readHeartbeat().catch(() => null),
  ]);
  const { active = 0, paused = 0, completed = 0, failed = 0, cancelled = 0 } = states;
  return {
    total: active + paused + completed + failed + cancelled,
    by_status: { pending: active - running, running, paused, completed, failed, cancelled },
    overdue,
    waiting,
    ...summarise(buckets),
    outcomes_capped: buckets.some(({ count }) => count >= LIMITS.countedExecutions),
    hours: hours.map((hour) => ({ hour: iso(hour), ...summarise(buckets.filter((bucket) => bucket.hour === hour)) })),
    last_tick_at: iso(lastTick),
  };
}

function summarise(buckets: Measurements["buckets"]): Pick<Metrics, "outcomes" | "lateness_ms"> {
  const outcomes = { success: 0, failed: 0, cancelled: 0, skipped: 0, missed: 0 };
  for (const { status, count } of buckets) outcomes[status as keyof typeof outcomes] += count;
  const sorted = buckets.flatMap(({ lateness }) => lateness).sort((a, b) => a - b);
  const rank = (share: number): number | null => sorted[Math.ceil(share * sorted.length) - 1] ?? null;
  return { outcomes, lateness_ms: { p50: rank(0.5), p95: rank(0.95), p99: rank(0.99), max: rank(1) } };
}
