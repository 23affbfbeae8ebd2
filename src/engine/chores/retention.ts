import { pruneHistory } from "../../store/retention.js";
import type { Invocation } from "../invocation.js";
import type { Settings } from "../settings.js";

const MAX_BATCHES = 5;

export function retentionCutoff(settings: Settings, now: number): number {
  return now - settings.retentionDays * 86_400_000;
}

/** Logs what it deleted, and warns of whatever it had to leave. */
export async function applyRetention({ clock, database, log, meter, settings }: Invocation): Promise<void> {
  let kept = 0;
  let isDone = false;
  for (let batch = 0; !isDone && batch < MAX_BATCHES && meter.remaining > 0; batch++) {
    const now = clock.now();
    const { more, kept: keptInBatch, ...deleted } = await pruneHistory(database, now, retentionCutoff(settings, now));
    if (Object.values(deleted).some((count) => count > 0)) log({ level: "info", event: "retention", ...deleted });
    kept += keptInBatch;
    isDone = !more;
  }
  if (kept > 0) {
    const reason = "They have an open or recent execution. GET /executions?status=suspended shows those that wait.";
    log({ level: "warn", event: "retention_kept", schedules: kept, reason });
  }
  if (!isDone) log({ level: "warn", event: "retention_unfinished", reason: "It goes on after the next sweep." });
}
