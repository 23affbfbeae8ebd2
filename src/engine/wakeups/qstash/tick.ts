import type { Invocation } from "../../invocation.js";
import { tolerate } from "../../log.js";
import { cleanWindow, isStillCopy, ON_A_COPY, runTick, sweep } from "../cron-tick.js";
import type { TickReport } from "../wakeups.js";
import type { Armer } from "./armer.js";
import type { WarmWindow } from "./warm-window.js";

export function tick(invocation: Invocation, warmWindow: WarmWindow, armer: Armer): Promise<TickReport> {
  warmWindow.allowDistance();
  return runTick(invocation, () => sweepAndArm(invocation, warmWindow, armer));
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
