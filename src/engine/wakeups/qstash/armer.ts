import { slotOf } from "../../../core/time.js";
import { RESERVED_CALLS } from "../../budget.js";
import type { Invocation } from "../../invocation.js";
import { tolerate } from "../../log.js";
import { DIRTY_FOR_MS, RENEW_TOUCH_AFTER_MS } from "../cron-tick.js";
import { TOO_NEAR_MS } from "../wakeups.js";
import { type HotWheel, MAX_WAKES_PER_CALL, type Wake } from "./hot-wheel.js";
import type { WarmWindow } from "./warm-window.js";

/**
 * Every write that can make something due goes touch, commit, arm. The touch makes the next tick sweep, so it comes
 * first: a crash after the commit is then still found. Neither Redis nor QStash can fail the write.
 */
export class Armer {
  private touchedAt = Number.NEGATIVE_INFINITY;
  private touchFailed = false;
  private readonly armed = new Set<number>();

  constructor(
    private readonly invocation: Invocation,
    private readonly warmWindow: WarmWindow,
    private readonly hotWheel: HotWheel,
  ) {}

  async touch(): Promise<void> {
    const now = this.invocation.clock.now();
    if (now - this.touchedAt < RENEW_TOUCH_AFTER_MS) return;
    this.touchedAt = now;
    const touched = this.warmWindow.markDirty(now + DIRTY_FOR_MS).then(() => true);
    this.touchFailed = !(await tolerate(this.invocation.log, "redis", touched));
  }

  /** Arms the slots of those times that the tick might reach too late. Returns how many messages that took. */
  async arm(dueTimes: number[]): Promise<number> {
    const { clock, log, meter, settings } = this.invocation;
    const { warmWindow } = this;
    const now = clock.now();
    // After a failed touch, Redis may return with an old window that looks clean until the next idle sweep.
    const reach = now + (settings.horizonSecs + (this.touchFailed ? settings.idleSweepSecs : 0)) * 1000;
    const earliest = slotOf(now + TOO_NEAR_MS);
    const wanted = new Set(dueTimes.filter((time) => time <= reach).map((time) => Math.max(slotOf(time), earliest)));
    let slots = [...wanted].filter((slot) => !this.armed.has(slot)).sort((a, b) => a - b);
    const usesMarks = !this.touchFailed && meter.remaining > RESERVED_CALLS;
    if (slots.length > 0 && usesMarks) {
      // Slots that Redis marks as armed are left out. QStash would drop the duplicates, but may bill for them.
      const marked = new Set(await tolerate(log, "redis", warmWindow.armedBetween(earliest, slotOf(reach))));
      for (const slot of marked) this.armed.add(slot);
      slots = slots.filter((slot) => !marked.has(slot));
    }
    const accepted = (await this.publish(slots.map((slot) => ({ v: 1, slot })))).map((wake) => wake.slot);
    for (const slot of accepted) this.armed.add(slot);
    if (usesMarks) await tolerate(log, "redis", warmWindow.markArmed(accepted));
    return accepted.length;
  }

  /** Returns the wakes that QStash accepted. */
  async publish(wakes: Wake[]): Promise<Wake[]> {
    const { clock, log } = this.invocation;
    const accepted: Wake[] = [];
    for (let start = 0; start < wakes.length; start += MAX_WAKES_PER_CALL) {
      const batch = wakes.slice(start, start + MAX_WAKES_PER_CALL);
      const taken = await tolerate(log, "qstash", this.hotWheel.publish(batch, clock.now()));
      if (!taken) break;
      if (taken.length < batch.length) {
        const error = `refused ${batch.length - taken.length} of a batch`;
        log({ level: "warn", event: "service_failed", service: "qstash", error });
      }
      accepted.push(...taken);
    }
    return accepted;
  }
}
