import type { Health } from "../../contract/status.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../../engine/invocation.js";

export interface Tick {
  /** `unknown` while Redis, which holds the heartbeat, does not answer. */
  state: "alive" | "silent" | "unknown";
  detail: string;
  lastAt: number | null;
}

/** Reads only the heartbeat, so a monitor does not keep Neon awake. */
export async function readTick(invocation: Invocation): Promise<Tick> {
  invocation.warmWindow.allowDistance();
  return judgeTick(invocation, await invocation.warmWindow.readHeartbeat().catch(() => undefined));
}

/** The heartbeat is undefined if it could not be read. */
export function judgeTick({ clock, settings }: Invocation, heartbeat: number | null | undefined): Tick {
  if (heartbeat === undefined) {
    const detail = "Redis did not answer. Schedules still fire, but each tick now reads Postgres.";
    return { state: "unknown", detail, lastAt: null };
  }
  if (heartbeat !== null && heartbeat >= clock.now() - settings.nodeStaleThresholdSecs * 1000) {
    return { state: "alive", detail: "The tick is running.", lastAt: heartbeat };
  }
  const since = heartbeat === null ? "yet" : "lately";
  const detail = `No tick has finished ${since}. Check the cron trigger and the database, or run \`npx tickless doctor\`.`;
  return { state: "silent", detail, lastAt: heartbeat };
}

export async function checkHealth(invocation: Invocation): Promise<Health> {
  const { state, detail, lastAt } = await readTick(invocation);
  const status = state === "alive" ? "ok" : "failing";
  return { status, detail, last_tick_at: iso(lastAt), server_time: iso(invocation.clock.now()) };
}
