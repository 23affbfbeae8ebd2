import { performance } from "node:perf_hooks";
import { setTimeout as realSleep } from "node:timers/promises";
import type { Clock } from "../engine/clock.js";
import { finishRealWork } from "./real-work.js";

const DAY_MS = 86_400_000;
const MAX_TIMERS_PER_INSTANT = 100_000;
const REAL_PATIENCE_MS = 10_000;

/** What a caller waits for: `until` is reached, or `isMet` turns true before that. */
interface Goal {
  until: number;
  isMet?: () => boolean;
  resolve(): void;
  reject(error: unknown): void;
}

/** Time that moves only while someone waits on it, and only once all real work has ended. */
export class VirtualClock implements Clock {
  #now: number;
  /** The next to fire is last. */
  #timers: { at: number; callback: () => void }[] = [];
  readonly #goals = new Set<Goal>();
  readonly #settle: () => Promise<void>;
  #driving = false;

  constructor(start: number, settle: () => Promise<void> = finishRealWork) {
    this.#now = start;
    this.#settle = settle;
  }

  now = (): number => this.#now;

  after = (delayMs: number, callback: () => void): (() => void) => {
    const timer = { at: this.#now + Math.max(Math.ceil(delayMs) || 0, 0), callback };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      const index = this.#timers.lastIndexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  };

  get nextTimerAt(): number {
    return this.#timers.at(-1)?.at ?? Infinity;
  }

  /** Fires every timer up to and including the instant. */
  async advanceTo(instant: number): Promise<void> {
    if (!(instant >= this.#now)) throw new RangeError(`cannot move the clock from ${this.#now} to ${instant}`);
    await this.#pursue(instant);
  }

  /** Moves no further than the promise needs, and fails if that is over `limitMs`. */
  async run<T>(promise: PromiseLike<T>, limitMs: number = DAY_MS): Promise<T> {
    let ended = false;
    const end = (): void => {
      ended = true;
    };
    promise.then(end, end);
    await this.#pursue(this.#now + limitMs, () => ended);
    if (!ended) throw new Error(`the promise was still pending after ${limitMs / 1000} virtual seconds`);
    return promise;
  }

  /** Drops all timers, and leaves whoever waits on them waiting. */
  stop(): void {
    this.#timers = [];
    this.#goals.clear();
  }

  // Concurrent callers share one loop, so that none moves time under another.
  #pursue(until: number, isMet?: () => boolean): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      this.#goals.add({ until, isMet, resolve, reject });
      if (!this.#driving) void this.#drive();
    });
  }

  async #drive(): Promise<void> {
    this.#driving = true;
    try {
      let firedThisInstant = 0;
      while (this.#goals.size > 0) {
        await this.#settle();
        const timer = this.#timers.at(-1);
        if (timer && timer.at <= this.#now) {
          if (++firedThisInstant > MAX_TIMERS_PER_INSTANT) throw new Error("timers keep firing without time passing");
          this.#fireNext();
        } else if (!this.#resolveGoals() && (timer || !(await this.#changesInRealTime()))) {
          firedThisInstant = 0;
          this.#moveOn();
        }
      }
    } catch (error) {
      for (const goal of this.#goals) goal.reject(error);
      this.#goals.clear();
    }
    this.#driving = false;
  }

  #fireNext(): void {
    this.#timers.pop()?.callback();
  }

  #moveOn(): void {
    if (this.#goals.size === 0) return;
    const next = this.nextTimerAt;
    this.#now = Math.min(next, ...[...this.#goals].map((goal) => goal.until));
    if (this.#now === next) this.#fireNext();
  }

  #resolveGoals(): boolean {
    const reached = [...this.#goals].filter((goal) => goal.until <= this.#now || goal.isMet?.());
    for (const goal of reached) {
      this.#goals.delete(goal);
      goal.resolve();
    }
    return reached.length > 0;
  }

  /** With no timer set, a pending promise can only be waiting on the real world. */
  async #changesInRealTime(): Promise<boolean> {
    const goals = [...this.#goals];
    if (!goals.every((goal) => goal.isMet)) return false;
    const giveUpAt = performance.now() + REAL_PATIENCE_MS;
    while (performance.now() < giveUpAt) {
      await realSleep(1);
      if (this.#timers.length > 0 || this.#goals.size !== goals.length) return true;
      if (goals.some((goal) => goal.isMet?.())) return true;
    }
    return false;
  }
}
