import type { Health } from "../contract/status.js";
import { iso } from "../core/time.js";
import type { Invocation } from "../engine/invocation.js";

/** Reads only the heartbeat, so a monitor does not keep Neon awake. */
export async function checkHealth({ clock, settings, warmWindow }: Invocation): Promise<Health> {
  const heartbeat = await warmWindow.readHeartbeat().catch(() => undefined);
  const now = clock.now();
  const fault = findFault(heartbeat, now - settings.nodeStaleThresholdSecs * 1000);
  return {
    status: fault ? "failing" : "ok",
    detail: fault ?? "The tick is running.",
    last_tick_at: iso(heartbeat ?? null),
    server_time: iso(now),
  };
}

function findFault(heartbeat: number | null | undefined, staleBefore: number): string | null {
  if (heartbeat === undefined) return "Redis did not answer. Schedules still fire, but each tick now reads Postgres.";
  if (heartbeat !== null && heartbeat >= staleBefore) return null;
  const since = heartbeat === null ? "yet" : "lately";
  return `No tick has finished ${since}. Check the cron trigger and the database, or run \`npx tickless doctor\`.`;
}
