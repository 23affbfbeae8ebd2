/** The arrangement for a process that stays up: its wakes are timeouts, and it needs nothing but Postgres. */
import type { Invocation } from "../../invocation.js";
import type { Arrangement } from "../arrangement.js";
import type { Wakeups } from "../wakeups.js";
import { monitorOf, type TimerParts } from "./monitor.js";
import { type Channel, Peers } from "./peers.js";
import { Process, type ProcessOptions } from "./process.js";
import { Slots } from "./slots.js";
import { type Sparing, Watchdog } from "./watchdog.js";

const LEAD_MS = 400;
/** Drains in one process share its CPU, so more than a few at once would only hold rows that other processes could start. */
const MAX_HELPERS_AT_ONCE = 4;
/** No other process arms a time that is further off than this, whatever a message says. */
const MAX_ANNOUNCED_MS = 60_000;

export interface TimerOptions extends ProcessOptions {
  /** Reaches the other processes on the database. Without it they learn of each other's writes by their sweeps. */
  channel?: Channel;
  /**
   * Promises that nothing else writes to the database, and that the clock never jumps. The timer then sweeps only after
   * a write and once in `idleSweepSecs`, which makes a long virtual time cheap.
   */
  isAlone?: boolean;
  sparing?: Sparing;
}

export class Timer implements Arrangement {
  readonly name = "timer";
  private readonly slots: Slots;
  private readonly parts: TimerParts;
  private stopListening: (() => Promise<void>) | undefined;

  constructor({ channel, isAlone = false, sparing, ...options }: TimerOptions) {
    const process = new Process(options);
    this.slots = new Slots(process, isAlone ? 0 : LEAD_MS, () => watchdog.sweepSoon());
    const watchdog: Watchdog = new Watchdog(process, this.slots, isAlone, sparing);
    this.parts = { process, watchdog, peers: channel && new Peers(channel), probes: new Map() };
  }

  /** Begins to sweep and to listen. The schema must be in place. */
  start(): void {
    const { process, watchdog, peers } = this.parts;
    const now = (): number => process.clock.now();
    const onTimes = (times: number[]): void => {
      if (times.some((time) => time <= now())) this.slots.drainNow("helper");
      this.slots.arm(times.filter((time) => time > now() && time <= now() + MAX_ANNOUNCED_MS));
    };
    this.stopListening = peers?.listen(now, onTimes, () => this.slots.drainSoon());
    watchdog.start();
  }

  /** Claims no more, and hands back what has not started. Resolves once each webhook under way has been settled. */
  async stop(): Promise<void> {
    this.slots.cancelAll();
    this.parts.watchdog.stop();
    await Promise.all([this.parts.process.stop(), this.stopListening?.()]);
  }

  /** Shortens a stop by ending the webhooks that still await an answer. */
  cutOff(): void {
    this.parts.process.cutOff();
  }

  open(invocation: Invocation): Wakeups {
    const { process, watchdog, peers } = this.parts;
    const { settings } = invocation;
    // No caller waits for the other processes to be told.
    const announce = (times: number[]): void => {
      if (peers && times.length > 0) process.keep(peers.announce(invocation, times));
    };
    return {
      beforeWrite: async () => watchdog.noteWrite(settings),
      wakeAt: async (times) => {
        const reach = process.clock.now() + watchdog.reachMs(settings);
        announce(this.slots.arm(times.filter((time) => time <= reach)));
      },
      callHelpers: async (ids) => {
        for (const _ of ids.slice(0, MAX_HELPERS_AT_ONCE)) this.slots.drainNow("helper");
        if (ids.length > 0) announce([Math.round(process.clock.now())]);
      },
      tick: () => watchdog.tick(invocation),
      monitor: monitorOf(invocation, this.parts),
    };
  }
}
