// This file is the side of writers, drains and the tick. protocol.ts explains the clock and its runners.
import { slotOf } from "../../../core/time.js";
import type { Invocation } from "../../invocation.js";
import { tolerate } from "../../log.js";
import type { ClockSettings } from "../../settings.js";
import type { Arrangement, Outside } from "../arrangement.js";
import { ON_A_COPY, RENEW_TOUCH_AFTER_MS, runTick, sweep } from "../cron-tick.js";
import { type Monitor, type TickReport, TOO_NEAR_MS, type Wakeups } from "../wakeups.js";
import { monitorOf } from "./monitor.js";
import { type Answer, type Argument, type ClockCalls, callObject } from "./protocol.js";

/** The clock may have to be started first, and a cron trigger may run a continent away from it. */
const TIMEOUT_MS = 2500;

/** When the window was last marked dirty. The mark is durable, so the invocations of an isolate can rely on each other's. */
interface LastTouch {
  at: number;
}

export function alarmArrangement(): Arrangement {
  const lastTouch = { at: Number.NEGATIVE_INFINITY };
  return { name: "alarm", open: (invocation, outside) => new AlarmWakeups(invocation, outside, lastTouch) };
}

export class AlarmWakeups implements Wakeups {
  readonly monitor: Monitor;
  private touchFailedAt: number | null = null;
  private readonly armed = new Set<number>();

  constructor(
    private readonly invocation: Invocation,
    private readonly outside: Outside,
    private readonly lastTouch: LastTouch,
  ) {
    this.monitor = monitorOf(invocation, (name, argument) => this.ask(name, argument));
  }

  ask<Name extends keyof ClockCalls>(name: Name, argument: Argument<Name>): Promise<Answer<Name>> {
    const objects = this.invocation.settings.clockObjects as ClockSettings;
    return this.outside.within(TIMEOUT_MS)((signal) =>
      callObject(objects, objects.namespace.idFromName(objects.name), name, argument, signal),
    );
  }

  noteTouch(at: number): void {
    this.lastTouch.at = Math.max(this.lastTouch.at, at);
  }

  async beforeWrite(): Promise<void> {
    const triedAt = Math.max(this.lastTouch.at, this.touchFailedAt ?? Number.NEGATIVE_INFINITY);
    if (this.invocation.clock.now() - triedAt >= RENEW_TOUCH_AFTER_MS) await this.write(true, []);
  }

  /** Later times are left to the sweep that the touch causes. So a touch that failed is made up for here. */
  async wakeAt(times: number[]): Promise<void> {
    const { clock, settings } = this.invocation;
    const now = clock.now();
    const near = times.filter((time) => time <= now + settings.horizonSecs * 1000);
    const wanted = new Set(near.map((time) => slotOf(Math.max(time, now + TOO_NEAR_MS))));
    const slots = [...wanted].filter((slot) => !this.armed.has(slot));
    const touches = this.touchFailedAt !== null && times.length > 0;
    if (touches || slots.length > 0) await this.write(touches, slots);
  }

  async callHelpers(ids: string[]): Promise<void> {
    if (ids.length > 0) await this.askOrGoOn("callHelpers", ids.length);
  }

  tick(): Promise<TickReport> {
    return runTick(this.invocation, () => this.sweepAndArm());
  }

  /** Without the clock it sweeps each time, and so drains whatever is due. */
  private async sweepAndArm(): Promise<TickReport> {
    const path = (await this.askOrGoOn("beginTick", null)) ?? "sweep";
    if (path !== "sweep") return { path, armed: 0, found_due: false };
    const at = this.invocation.clock.now();
    const window = await sweep(this.invocation);
    if (!window) {
      await this.askOrGoOn("storeCopyCheck", { isCopy: true, at });
      return ON_A_COPY;
    }
    const armed = (await this.askOrGoOn("endTick", window)) ?? 0;
    return { path: "swept", armed, found_due: window.lookAt === window.sweptAt };
  }

  private async write(touches: boolean, slots: number[]): Promise<void> {
    const now = this.invocation.clock.now();
    const isTaken = (await this.askOrGoOn("write", { touches, slots })) !== undefined;
    if (touches) this.touchFailedAt = isTaken ? null : now;
    if (!isTaken) return;
    if (touches) this.noteTouch(now);
    for (const slot of slots) this.armed.add(slot);
  }

  private askOrGoOn<Name extends keyof ClockCalls>(
    name: Name,
    argument: Argument<Name>,
  ): Promise<Answer<Name> | undefined> {
    return tolerate(this.invocation.log, "clock", this.ask(name, argument));
  }
}
