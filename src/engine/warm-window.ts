import { Redis } from "@upstash/redis/cloudflare";
import type { OutsideCall } from "../store/database.js";

const PREFIX = "tickless:v1:";
const HEARTBEAT = `${PREFIX}heartbeat`;
const DIRTY_UNTIL = `${PREFIX}dirty-until`;
const WINDOW = `${PREFIX}window`;
const ARMED = `${PREFIX}armed`;
const LEADER = `${PREFIX}leader`;

/** QStash first retries after 12 s, and that retry must find the lock gone. */
const WAKE_LOCK_MS = 10_000;
const PROBE_KEPT_MS = 600_000;

/** What a sweep saw. Times are in milliseconds. */
export interface Window {
  sweptAt: number;
  /** No slot up to this time is missing. */
  reach: number;
  slots: number[];
  /** When to sweep again although no slot says so: work was already due, or a lease ends. */
  lookAt: number | null;
}

export interface WarmState {
  heartbeat: number | null;
  dirtyUntil: number | null;
  window: Window | null;
}

/** All use of Redis. It holds only hints, so every caller has a way to go on when a call fails. */
export class WarmWindow {
  constructor(
    private readonly credentials: { url: string; token: string },
    private readonly call: OutsideCall,
  ) {}

  async read(): Promise<WarmState> {
    const values = await this.send((redis) => redis.mget<(string | null)[]>(HEARTBEAT, DIRTY_UNTIL, WINDOW));
    const [heartbeat, dirtyUntil, window] = values.map((value) => JSON.parse(value ?? "null"));
    return { heartbeat, dirtyUntil, window };
  }

  async readHeartbeat(): Promise<number | null> {
    return JSON.parse((await this.send((redis) => redis.get<string>(HEARTBEAT))) ?? "null");
  }

  async beat(now: number): Promise<void> {
    await this.send((redis) => redis.set(HEARTBEAT, now));
  }

  async markDirty(until: number): Promise<void> {
    await this.send((redis) => redis.set(DIRTY_UNTIL, until));
  }

  lead(forMs: number): Promise<boolean> {
    return this.lock(LEADER, forMs);
  }

  /** Ends a leader's turn: stores its sweep, if it made one, and writes the heartbeat last. */
  async stepDown(now: number, window: Window | null): Promise<void> {
    await this.send((redis) => {
      const pipeline = redis.pipeline();
      if (window) pipeline.set(WINDOW, JSON.stringify(window)).zremrangebyscore(ARMED, 0, Math.floor(now / 1000));
      return pipeline.del(LEADER).set(HEARTBEAT, now).exec();
    });
  }

  lockWake(wakeId: string): Promise<boolean> {
    return this.lock(`${PREFIX}wake:${wakeId}`, WAKE_LOCK_MS);
  }

  async armedBetween(firstSlot: number, lastSlot: number): Promise<number[]> {
    return (await this.send((redis) => redis.zrange<string[]>(ARMED, firstSlot, lastSlot, { byScore: true }))).map(
      Number,
    );
  }

  async markArmed(slots: number[]): Promise<void> {
    const [first, ...rest] = slots.map((slot) => ({ score: slot, member: String(slot) }));
    if (first) await this.send((redis) => redis.zadd(ARMED, first, ...rest));
  }

  async markProbed(probe: string, now: number): Promise<void> {
    await this.send((redis) => redis.set(`${PREFIX}probe:${probe}`, now, { px: PROBE_KEPT_MS }));
  }

  async readProbed(probe: string): Promise<number | null> {
    return JSON.parse((await this.send((redis) => redis.get<string>(`${PREFIX}probe:${probe}`))) ?? "null");
  }

  private async lock(key: string, forMs: number): Promise<boolean> {
    return (await this.send((redis) => redis.set(key, 1, { nx: true, px: forMs }))) !== null;
  }

  private send<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    return this.call((signal) =>
      command(
        new Redis({
          ...this.credentials,
          // Given a plain signal, the SDK turns an abort into a null result, which reads as "lock taken".
          signal: () => signal,
          retry: false,
          automaticDeserialization: false,
          enableAutoPipelining: false,
          enableTelemetry: false,
        }),
      ),
    );
  }
}
