import { sweepUnlessCopy } from "../../../store/executions/sweep.js";
import { doChores } from "../../chores/index.js";
import { drain } from "../../drain/drain.js";
import type { Invocation } from "../../invocation.js";
import { describeError, tolerate } from "../../log.js";
import type { Settings } from "../../settings.js";
import type { TickReport } from "../wakeups.js";
import type { Armer } from "./armer.js";
import type { WarmState, WarmWindow, Window } from "./warm-window.js";

const ON_A_COPY: TickReport = { path: "copy", armed: 0, found_due: false };

/** The platform's cron trigger runs this. It finds whatever a lost message or a dead invocation left behind. */
export async function tick(invocation: Invocation, warmWindow: WarmWindow, armer: Armer): Promise<TickReport> {
  const { clock, log } = invocation;
  const began = clock.now();
  warmWindow.allowDistance();
  let report: TickReport;
  try {
    report = await sweepAndArm(invocation, warmWindow, armer);
  } catch (error) {
    log({ level: "error", event: "tick_failed", error: describeError(error) });
    throw error;
  }
  log({ level: report.path === "copy" ? "warn" : "info", event: "tick", ...report, duration_ms: clock.now() - began });
  try {
    if (report.found_due) await drain(invocation, { cause: "tick", notBefore: began });
  } finally {
    // The chores run even if the drain fails, because alerts and metrics matter most then.
    if (report.path === "swept") await doChores(invocation);
  }
  return report;
}

async function sweepAndArm(invocation: Invocation, warmWindow: WarmWindow, armer: Armer): Promise<TickReport> {
  const { clock, log, settings } = invocation;
  const state = await tolerate(log, "redis", warmWindow.read());
  // A missing mark means that Redis was wiped, perhaps between a writer's touch and its commit. Without a new touch,
  // this sweep could miss that write and still look clean.
  if (state?.dirtyUntil === null) await armer.touch();

  const now = clock.now();
  if (state && isStillCopy(state, now, settings)) return ON_A_COPY;
  const clean = state && cleanWindow(state, now, settings);
  if (clean && !clean.slots.some((slot) => slot * 1000 <= now + settings.horizonSecs * 1000)) {
    await tolerate(log, "redis", warmWindow.writeHeartbeat(now));
    return { path: "idle", armed: 0, found_due: false };
  }

  // Without Redis there may be two leaders, which wastes work and breaks nothing. A copy may share production's keys, so
  // it does not take the lock.
  const leads =
    !state ||
    state.copyCheck?.isCopy ||
    (await tolerate(log, "redis", warmWindow.lockLeader(settings.tickIntervalSecs * 500)));
  if (leads === false) return { path: "follower", armed: 0, found_due: false };

  const window =
    clean ||
    (await sweep(invocation).catch(async (error) => {
      // The lock is released, or a tick that follows soon after this one would find it taken and do nothing.
      await tolerate(log, "redis", warmWindow.unlockLeader());
      throw error;
    }));
  if (state && (!window || state.copyCheck?.isCopy !== false)) {
    await tolerate(log, "redis", warmWindow.writeCopyCheck({ isCopy: !window, at: now }));
  }
  if (!window) {
    if (state && !state.copyCheck?.isCopy) await tolerate(log, "redis", warmWindow.unlockLeader());
    return ON_A_COPY;
  }
  const armed = await armer.arm(window.slots.map((slot) => slot * 1000));
  await tolerate(log, "redis", warmWindow.stepDown(clock.now(), clean ? null : window));
  return { path: clean ? "armed" : "swept", armed, found_due: window.lookAt === window.sweptAt };
}

/** A copy is asked again after a write, which may have adopted it, and otherwise as seldom as an idle original (P6). */
function isStillCopy({ copyCheck, dirtyUntil }: WarmState, now: number, settings: Settings): boolean {
  if (!copyCheck?.isCopy || dirtyUntil === null) return false;
  return copyCheck.at > dirtyUntil && now - copyCheck.at < settings.idleSweepSecs * 1000;
}

/** The stored window, if it can be trusted to list all that is due before the next tick has armed its slots. */
function cleanWindow(
  { heartbeat, dirtyUntil, window, copyCheck }: WarmState,
  now: number,
  settings: Settings,
): Window | null {
  if (heartbeat === null || dirtyUntil === null || window === null) return null;
  // Until this database is known to be the original, the window may have been read from another one.
  if (copyCheck?.isCopy !== false) return null;
  const isClean =
    window.sweptAt > dirtyUntil &&
    window.reach >= now + settings.horizonSecs * 1000 &&
    window.slots.every((slot) => slot * 1000 > now) &&
    (window.lookAt === null || window.lookAt > now) &&
    now - heartbeat <= settings.nodeStaleThresholdSecs * 1000 &&
    now - window.sweptAt < (settings.idleSweepSecs - settings.tickIntervalSecs / 2) * 1000;
  return isClean ? window : null;
}

/** Returns null if the database is a copy. */
async function sweep({ clock, database, settings }: Invocation): Promise<Window | null> {
  const sweptAt = clock.now();
  const until = sweptAt + (settings.idleSweepSecs + settings.horizonSecs) * 1000;
  const hasAlerts = Boolean(settings.alertWorkflow);
  const swept = await sweepUnlessCopy(database, settings.url, sweptAt, until, settings.warmWindowSecs, hasAlerts);
  if (!swept) return null;
  const { is_due, slots, look_at } = swept;
  const reach = (slots[settings.warmWindowSecs - 1] ?? until / 1000) * 1000;
  return { sweptAt, reach, slots, lookAt: is_due ? sweptAt : look_at };
}
