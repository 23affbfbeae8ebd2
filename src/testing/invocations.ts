import { AsyncLocalStorage } from "node:async_hooks";
import { performance } from "node:perf_hooks";
import { setTimeout as realSleep } from "node:timers/promises";
import type { Clock } from "../engine/clock.js";
import { finishRealWork } from "./real-work.js";

/** Generous, since a first import on a busy machine is slow, and the clock would run hours ahead of it. */
const REAL_PATIENCE_MS = 60_000;

/** The network, time and chance of one deployment. */
export interface Platform {
  fetch: typeof fetch;
  now(): number;
  random(): number;
}

/** Set for code that runs inside a deployment (the scheduler, stand-ins, consumers), and unset for the test itself. */
export const context = new AsyncLocalStorage<{ platform: Platform; invocation?: Invocation }>();

/** One run of the scheduler on its host, or of a consumer. */
export interface Invocation {
  id: number;
  kind: "api" | "tick" | "wake" | "consumer" | "sender" | "clock";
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

export interface Invocations {
  all: Invocation[];
  invoke<T>(kind: Invocation["kind"], work: () => Promise<T>): Promise<T>;
  /** Resolves once each running invocation waits for virtual time. */
  settle(): Promise<void>;
  /** Timers of the clock that this gives belong to the invocation that set them, as real ones do. */
  attribute(clock: Clock): Clock;
}

export function trackInvocations(platform: Platform, onStart?: (invocation: Invocation) => void): Invocations {
  const all: Invocation[] = [];
  const running = new Set<Invocation>();

  async function invoke<T>(kind: Invocation["kind"], work: () => Promise<T>): Promise<T> {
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
  async function settle(): Promise<void> {
    const giveUpAt = performance.now() + REAL_PATIENCE_MS;
    for (;;) {
      await finishRealWork();
      const busy = [...running].filter(({ openRequests, openTimers }) => openRequests + openTimers === 0);
      if (busy.length === 0) return;
      if (performance.now() > giveUpAt) for (const invocation of busy) running.delete(invocation);
      await realSleep(1);
    }
  }

  function attribute(clock: Clock): Clock {
    return {
      now: () => clock.now() + (context.getStore()?.invocation?.skewMs ?? 0),
      after(delayMs, callback) {
        const store = context.getStore() ?? { platform };
        let owner = store.invocation;
        if (owner) owner.openTimers++;
        const release = (): void => {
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
