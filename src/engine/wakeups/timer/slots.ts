import { slotOf } from "../../../core/time.js";
import type { DrainStart } from "../../drain/drain.js";
import { MAX_LEAD_MS, serveSlot } from "../serve-slot.js";
import type { Process } from "./process.js";

/** Covers timeouts that fire a little out of order. */
const FORGET_MARGIN_MS = 20;
/** `drainSoon` starts at most one drain in this time. */
const DRAIN_SOON_EVERY_MS = 100;

/** The timeouts of one process. Each starts a drain of its own, so a slow consumer never delays the next one (P8). */
export class Slots {
  /** The armed times whose first claim cannot have been sent yet, each with what cancels its timeout. */
  private readonly armed = new Map<number, () => void>();
  /** The latest drain that `drainSoon` has planned. */
  private soon = { at: Number.NEGATIVE_INFINITY, isWaiting: false, cancel: (): void => {} };

  constructor(
    private readonly process: Process,
    /** How long before its time a wake begins, to open a connection and measure the way to Postgres. */
    private readonly leadMs: number,
    private readonly onFailure: () => void,
  ) {}

  /** Makes sure that a claim follows each of these times. Returns the wakes that this added. */
  arm(times: number[]): number[] {
    const now = this.process.clock.now();
    // Work that is due already waits for the next second, so that a flood of writes shares one drain.
    const wanted = new Set(times.map((time) => slotOf(Math.max(time, now + 1)) * 1000));
    const added = [...wanted].filter((time) => !this.armed.has(time));
    for (const time of this.process.isStopping ? [] : added) this.set(time, now);
    return added;
  }

  /** Starts a drain at once. */
  drainNow(cause: DrainStart["cause"]): void {
    this.serve(cause, this.process.clock.now());
  }

  /** Starts a drain at once, or shortly if one has just started, so that a flood of calls shares a few drains. */
  drainSoon(): void {
    if (this.soon.isWaiting) return;
    const { clock } = this.process;
    const delay = Math.min(Math.max(this.soon.at + DRAIN_SOON_EVERY_MS - clock.now(), 0), DRAIN_SOON_EVERY_MS);
    const cancel = clock.after(delay, () => {
      this.soon.isWaiting = false;
      this.drainNow("helper");
    });
    this.soon = { at: clock.now() + delay, isWaiting: true, cancel };
  }

  cancelAll(): void {
    this.soon.cancel();
    for (const cancel of this.armed.values()) cancel();
    this.armed.clear();
  }

  /**
   * A wake that begins early may claim `MAX_LEAD_MS` before its time. From then on it no longer counts as armed, or a
   * write that commits just after its claim would rely on it.
   */
  private set(time: number, now: number): void {
    const { clock } = this.process;
    const isEarly = this.leadMs > 0 && time - now > this.leadMs;
    const begin = (): void => {
      const forget = (): void => void this.armed.delete(time);
      if (isEarly) this.armed.set(time, clock.after(time - MAX_LEAD_MS - FORGET_MARGIN_MS - clock.now(), forget));
      else forget();
      this.serve("slot", time);
    };
    this.armed.set(time, clock.after(time - now - (isEarly ? this.leadMs : 0), begin));
  }

  private serve(cause: DrainStart["cause"], time: number): void {
    if (this.process.isStopping) return;
    this.process.run("wake", (invocation) => serveSlot(invocation, cause, time).catch(this.onFailure));
  }
}
