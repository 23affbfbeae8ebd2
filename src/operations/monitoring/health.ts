import type { Health } from "../../contract/status.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../../engine/invocation.js";
import { readIsCopy } from "../../store/database-identity.js";
import { COPY_REASON, COPY_REMEDY } from "../database-copy.js";

export interface Tick {
  /** `unknown` while what keeps the heartbeat does not answer, and `copy` while the database is one. */
  state: "alive" | "silent" | "unknown" | "copy";
  detail: string;
  lastAt: number | null;
}

/** Reads the hints, so that a monitor does not keep Neon awake. */
export async function readTick(invocation: Invocation): Promise<Tick> {
  const state = await invocation.wakeups.monitor.status().catch(() => undefined);
  const tick = judgeTick(invocation, state?.heartbeat);
  if (state?.isStopping) return { ...tick, state: "silent", detail: "This process is shutting down." };
  const isCopy = state?.copyCheck?.isCopy ?? (tick.state === "alive" && (await askOnce(invocation).catch(() => false)));
  return isCopy ? { ...tick, state: "copy", detail: `${COPY_REASON} ${COPY_REMEDY}` } : tick;
}

/**
 * A heartbeat without a check of this database may be production's, seen by a preview that shares its address and its
 * hints and never ticks. Only Postgres can tell, and its answer is kept.
 */
async function askOnce({ clock, database, settings, wakeups }: Invocation): Promise<boolean> {
  const check = { at: clock.now(), isCopy: await readIsCopy(database, settings.url) };
  await wakeups.monitor.storeCopyCheck(check);
  return check.isCopy;
}

/** The heartbeat is undefined if it could not be read. */
export function judgeTick({ clock, settings, wakeups }: Invocation, heartbeat: number | null | undefined): Tick {
  const { keeper, withoutKeeper, ifSilent } = wakeups.monitor.wording;
  if (heartbeat === undefined) {
    const detail = `${keeper} did not answer. ${withoutKeeper}`;
    return { state: "unknown", detail, lastAt: null };
  }
  if (heartbeat !== null && heartbeat >= clock.now() - settings.nodeStaleThresholdSecs * 1000) {
    return { state: "alive", detail: "The tick is running.", lastAt: heartbeat };
  }
  const since = heartbeat === null ? "yet" : "lately";
  const detail = `No tick has finished ${since}. Check ${ifSilent}, or run \`npx tickless doctor\`.`;
  return { state: "silent", detail, lastAt: heartbeat };
}

export async function checkHealth(invocation: Invocation): Promise<Health> {
  const { state, detail, lastAt } = await readTick(invocation);
  const status = state === "alive" ? "ok" : "failing";
  const { wakeups } = invocation.settings;
  return { status, detail, wakeups, last_tick_at: iso(lastAt), server_time: iso(invocation.clock.now()) };
}
