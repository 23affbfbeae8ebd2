/** What `/metrics` reports. The tick stores it in Redis while Postgres is awake, so that a scrape never wakes it. */
import type { ExecutionStatus, ScheduleStatus } from "../../contract/vocabulary.js";
import type { Counts } from "../../store/monitoring/metrics.js";
import type { Trouble } from "../../store/monitoring/outcomes.js";
import type { Invocation } from "../invocation.js";
import { redisKey } from "./warm-window.js";

/** Changing these bounds or the snapshot's shape needs a new `KEY`, or stored snapshots would be misread. */
export const LATENESS_BOUNDS_MS: readonly number[] = [100, 250, 500, 1000, 2000, 5000, 15_000, 60_000, 300_000];
const KEY = "metrics";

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

/** Reads the snapshot and the heartbeat in one command, because Upstash bills each command of each scrape. */
export async function readSnapshot({
  settings,
  warmWindow,
}: Invocation): Promise<{ snapshot: Snapshot | null; heartbeat: number | null }> {
  const keys = [redisKey(settings, KEY), redisKey(settings, "heartbeat")];
  const values = await warmWindow.send((redis) => redis.mget<(string | null)[]>(...keys));
  const [snapshot, heartbeat] = values.map((value) => JSON.parse(value ?? "null"));
  return { snapshot, heartbeat };
}

export async function storeSnapshot({ settings, warmWindow }: Invocation, snapshot: Snapshot): Promise<void> {
  await warmWindow.send((redis) => redis.set(redisKey(settings, KEY), JSON.stringify(snapshot)));
}
