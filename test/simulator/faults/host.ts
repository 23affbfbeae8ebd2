import type { Invocation } from "../../../src/testing/invocations.js";
import { MAX_SKEW, TICK } from "../fault-kinds.js";
import type { Stage } from "../stage.js";
import { killProcessOf } from "./processes.js";

/** Gives every outside call some latency, and lets an invocation die just before one or just after its effect. */
export function disturbHost(stage: Stage) {
  const { plan, world, chance, callerOf, strikes, note } = stage;
  function dies(invocation: Invocation | undefined, scale: number) {
    // The death of the clock object is the fault `object-reset`.
    if (invocation?.kind === "clock") return false;
    if (!invocation || invocation.endedAt !== undefined || callerOf.has(invocation.id) || !strikes("crash", scale))
      return false;
    const killed = plan.wakeups === "timer" ? killProcessOf(stage, invocation) : [invocation];
    for (const each of killed) {
      note("crash", { invocation: each.id });
      each.kill();
    }
    return killed.length > 0;
  }
  for (const service of ["postgres", "redis", "qstash", "webhook", "sender", "clock"] as const) {
    const isSending = service === "webhook" || service === "sender";
    const scale = isSending ? 0.02 : 0.06;
    world.intercept(service, async ({ invocation }, proceed) => {
      if (dies(invocation, scale)) return world.never();
      if (!isSending) await world.sleep(chance.between(1, 12));
      const response = await proceed();
      if (service === "postgres") await world.sleep(chance.between(1, 12));
      return dies(invocation, scale) ? world.never() : response;
    });
  }
}

export function disturbClock({ chance, strikes, note }: Stage, invocation: Invocation) {
  if (strikes("clock-skew")) {
    invocation.skewMs = chance.between(-MAX_SKEW, MAX_SKEW);
    note("clock-skew", { invocation: invocation.id });
  }
  if (strikes("timer-early")) {
    invocation.timersEarlyMs = 1;
    note("timer-early");
  }
}

export function runCronTrigger({ world, chance, now, strikes, note }: Stage) {
  // A platform carries on after a failed tick. The error stays on its invocation.
  const tickAfter = (delay: number) => world.clock.after(delay, () => void world.tick().catch(() => {}));
  function fire() {
    world.clock.after(TICK, fire);
    if (strikes("tick-skipped")) return note("tick-skipped");
    const delay = strikes("tick-late") ? chance.between(1000, TICK) : 0;
    if (delay > 0) note("tick-late", { until: now() + delay });
    tickAfter(delay);
    if (!strikes("tick-doubled")) return;
    note("tick-doubled");
    tickAfter(delay + chance.pick([0, 5, 40, 3000]));
  }
  // Platforms fire on the minute, give or take.
  world.clock.after(chance.pick([0, 0, 40, 700, 4000]), fire);
}
