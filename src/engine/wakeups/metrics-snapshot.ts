/** What `/metrics` reports. The tick stores it while Postgres is awake, so that a scrape never wakes it. */
import type { ExecutionStatus, ScheduleStatus } from "../../contract/vocabulary.js";
import type { Counts } from "../../store/monitoring/metrics.js";
import type { Trouble } from "../../store/monitoring/outcomes.js";

/**
 * Changing these bounds or the snapshot's shape needs a new key wherever it is kept, or stored snapshots would be
 * misread.
 */
export const LATENESS_BOUNDS_MS: readonly number[] = [100, 250, 500, 1000, 2000, 5000, 15_000, 60_000, 300_000];

export interface Snapshot extends Counts {
  takenAt: number;
  /** The totals hold each execution that ended before this time, since the first snapshot. */
  countedUntil: number;
  outcomes: Partial<Record<ExecutionStatus, number>>;
  /** `bands` has one count for each of the lateness bounds, and one more for what is beyond the last. */
  lateness: { bands: number[]; sumMs: number };
  trouble: Trouble[];
}

export function countByStatus({ states, running }: Counts): Record<ScheduleStatus, number> {
  const { active = 0, paused = 0, completed = 0, failed = 0, cancelled = 0 } = states;
  return { pending: active - running, running, paused, completed, failed, cancelled };
}
