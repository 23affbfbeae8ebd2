import type { Health } from "../../contract/status.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../../engine/invocation.js";
import { readIsCopy } from "../../store/database-identity.js";
import { COPY_REASON, COPY_REMEDY } from "../database-copy.js";

export interface Tick {
  /** `unknown` while Redis, which holds the heartbeat, does not answer, and `copy` while the database is one. */
  state: "alive" | "silent" | "unknown" | "copy";
  detail: string;
  lastAt: number | null;
}

/** Reads Redis, so a monitor does not keep Neon awake. */
export async function readTick(invocation: Invocation): Promise<Tick> {
  invocation.warmWindow.allowDistance();
  const state = await invocation.warmWindow.read().catch(() => undefined);
  const tick = judgeTick(invocation, state?.heartbeat);
  const isCopy = state?.copyCheck?.isCopy ?? (tick.state === "alive" && (await askOnce(invocation).catch(() => false)));
  return isCopy ? { ...tick, state: "copy", detail: `${COPY_REASON} ${COPY_REMEDY}` } : tick;
}

/**
 * A heartbeat without a check of this database may be production's, seen by a preview that shares its address and its
 * Redis and never ticks. Only Postgres can tell, and its answer is kept.
 */
async function askOnce({ clock, database, settings, warmWindow }: Invocation): Promise<boolean> {
  const check = { at: clock.now(), isCopy: await readIsCopy(database, settings.url) };
  await warmWindow.writeCopyCheck(check);
  return check.isCopy;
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
