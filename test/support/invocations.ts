import { setTimeout as realSleep } from "node:timers/promises";
import type { Clock } from "../../src/engine/clock.js";
import { context, type Platform } from "./globals.js";
import { finishRealWork } from "./real-work.js";

/** Generous, since a first import on a busy machine is slow, and the clock would run hours ahead of it. */
const REAL_PATIENCE_MS = 60_000;

/** One run of the scheduler on its host. */
export interface Invocation {
  id: number;
  kind: "api" | "tick" | "wake";
  startedAt: number;
  endedAt?: number;
  /** What it threw, if it did. */
  error?: unknown;
  /** Outside calls that await their response headers. */
  openRequests: number;
  peakOpenRequests: number;
  openTimers: number;
  /** How far its host's clock is ahead. */
  skewMs: number;
  /** How much too soon its longer timers fire. */
  timersEarlyMs: number;
  isDead: boolean;
  /** Ends it as a host would: its caller gets an error, and it makes no further call and hears no further timer. */
  kill(): void;
}

export function trackInvocations(platform: Platform, onStart?: (invocation: Invocation) => void) {
  const all: Invocation[] = [];
  const running = new Set<Invocation>();

  async function invoke<T>(kind: Invocation["kind"], work: () => Promise<T>) {
    const counters = { openRequests: 0, peakOpenRequests: 0, openTimers: 0 };
    const host = { skewMs: 0, timersEarlyMs: 0, isDead: false, kill() {} };
    const invocation: Invocation = { id: all.length + 1, kind, startedAt: platform.now(), ...counters, ...host };
    const death = new Promise<never>((_, reject) => {
      invocation.kill = () => {
        invocation.isDead = true;
        reject(new Error("the invocation was killed"));
      };
    });
    all.push(invocation);
    running.add(invocation);
    onStart?.(invocation);
    try {
      return await Promise.race([context.run({ platform, invocation }, work), death]);
    } catch (error) {
      invocation.error = error;
      throw error;
    } finally {
      invocation.endedAt = platform.now();
      running.delete(invocation);
    }
  }

  /** An invocation with no timer and no open request waits on something real, such as a dynamic import. */
  async function settle() {
    const giveUpAt = performance.now() + REAL_PATIENCE_MS;
    for (;;) {
      await finishRealWork();
      const busy = [...running].filter(({ openRequests, openTimers }) => openRequests + openTimers === 0);
      if (busy.length === 0) return;
      if (performance.now() > giveUpAt) for (const invocation of busy) running.delete(invocation);
      await realSleep(1);
    }
  }

  /** Timers of this clock belong to the invocation that set them, as real ones do. */
  function attribute(clock: Clock): Clock {
    return {
      now: () => clock.now() + (context.getStore()?.invocation?.skewMs ?? 0),
      after(delayMs, callback) {
        const store = context.getStore() ?? { platform };
        let owner = store.invocation;
        if (owner) owner.openTimers++;
        const release = () => {
          if (owner) owner.openTimers--;
          owner = undefined;
        };
        const earlyMs = owner && delayMs > owner.timersEarlyMs ? owner.timersEarlyMs : 0;
        const cancel = clock.after(delayMs - earlyMs, () => {
          release();
          if (!store.invocation?.isDead) context.run(store, callback);
        });
        return () => {
          release();
          cancel();
        };
      },
    };
  }

  return { all, invoke, settle, attribute };
}
