import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { measureProgress } from "../../store/monitoring/metrics.js";
import type { Invocation } from "../invocation.js";
import { LATENESS_BOUNDS_MS } from "../wakeups/metrics-snapshot.js";

/**
 * An outcome is dated before it is committed, so counting right up to now would miss some for good. Outcomes newer than
 * this are left for the next snapshot. There always is one, because a sweep follows the last write by 30 s or more.
 */
const COMMIT_WITHIN_MS = 25_000;
const TROUBLE_FOR_MS = 86_400_000;
const MAX_WORKFLOWS = 50;

/** Nothing changes in Postgres without a sweep after it, so the snapshot holds until the next one. */
export async function recordMetrics({ clock, database, settings, wakeups }: Invocation): Promise<void> {
  if (!settings.metricsToken) return;
  const { snapshot: previous } = await wakeups.monitor.readSnapshot();
  const now = clock.now();
  const from = previous?.countedUntil ?? now - COMMIT_WITHIN_MS;
  const until = Math.max(from, now - COMMIT_WITHIN_MS);
  const { outcomes, lateness, ...present } = await measureProgress(database, {
    now,
    overdueBefore: now - settings.staleThresholdSecs * 1000,
    from,
    until,
    latenessBoundsMs: LATENESS_BOUNDS_MS,
    troubleSince: now - TROUBLE_FOR_MS,
    maxWorkflows: MAX_WORKFLOWS,
  });

  const totals = { outcomes: previous?.outcomes ?? {}, lateness: previous?.lateness ?? { bands: [], sumMs: 0 } };
  for (const [status, count] of Object.entries(outcomes) as [ExecutionStatus, number][]) {
    totals.outcomes[status] = (totals.outcomes[status] ?? 0) + count;
  }
  for (const { band, count, sum_ms } of lateness) {
    totals.lateness.bands[band] = (totals.lateness.bands[band] ?? 0) + count;
    totals.lateness.sumMs += sum_ms;
  }
  await wakeups.monitor.storeSnapshot({ ...present, ...totals, takenAt: now, countedUntil: until });
}
