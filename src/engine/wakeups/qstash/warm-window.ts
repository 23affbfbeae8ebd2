import { Redis } from "@upstash/redis/cloudflare";
import type { OutsideCall } from "../../../store/database.js";
import type { Settings, UpstashSettings } from "../../settings.js";
import type { WarmState, Window } from "../cron-tick.js";
import type { Snapshot } from "../metrics-snapshot.js";
import type { CopyCheck } from "../wakeups.js";
import { requestsThrough } from "./upstash-requests.js";

/** Keys hold the public address, because staging and production often share one database and must not share hints. */
export function redisKey(settings: Pick<Settings, "url">, name: string): string {
  return `tickless:v1:${settings.url}:${name}`;
}

/** QStash first retries after 12 s, and that retry must find the lock gone. */
const WAKE_LOCK_MS = 10_000;
/** The timeout is short, so that a wake can make two calls to a hanging Redis and still claim on its second. */
const TIMEOUT_MS = 900;
const DISTANT_TIMEOUT_MS = 2500;
const PROBE_KEPT_MS = 600_000;

/** Every call to Redis goes through this class. Redis holds only hints, so callers must go on when a call fails. */
export class WarmWindow {
  private timeoutMs = TIMEOUT_MS;

  constructor(
    private readonly settings: Pick<Settings & UpstashSettings, "url" | "redis" | "databaseUrl">,
    private readonly within: (timeoutMs: number) => OutsideCall,
    private readonly serviceFetch?: typeof fetch,
  ) {}

  /**
   * Lengthens the timeout until a call fails. It is for callers that no delivery waits for. A cron trigger may run a
   * continent away from Redis, and a tick that timed out there would read Postgres every time (P6).
   */
  allowDistance(): this {
    this.timeoutMs = DISTANT_TIMEOUT_MS;
    return this;
  }

  async read(): Promise<WarmState> {
    const values = await this.send((redis) =>
      redis.mget<(string | null)[]>(
        this.key("heartbeat"),
        this.key("dirty-until"),
        this.key("window"),
        this.copyCheckKey(),
      ),
    );
    const [heartbeat, dirtyUntil, window, copyCheck] = values.map((value) => JSON.parse(value ?? "null"));
    return { heartbeat, dirtyUntil, window, copyCheck };
  }

  async writeCopyCheck(check: CopyCheck): Promise<void> {
    await this.send((redis) => redis.set(this.copyCheckKey(), JSON.stringify(check)));
  }

  async readHeartbeat(): Promise<number | null> {
    return JSON.parse((await this.send((redis) => redis.get<string>(this.key("heartbeat")))) ?? "null");
  }

  async writeHeartbeat(now: number): Promise<void> {
    await this.send((redis) => redis.set(this.key("heartbeat"), now));
  }

  /** Reads both in one command, because Upstash bills each command of each scrape. */
  async readSnapshot(): Promise<{ snapshot: Snapshot | null; heartbeat: number | null }> {
    const values = await this.send((redis) =>
      redis.mget<(string | null)[]>(this.key("metrics"), this.key("heartbeat")),
    );
    const [snapshot, heartbeat] = values.map((value) => JSON.parse(value ?? "null"));
    return { snapshot, heartbeat };
  }

  async writeSnapshot(snapshot: Snapshot): Promise<void> {
    await this.send((redis) => redis.set(this.key("metrics"), JSON.stringify(snapshot)));
  }

  async markDirty(until: number): Promise<void> {
    await this.send((redis) => redis.set(this.key("dirty-until"), until));
  }

  lockLeader(forMs: number): Promise<boolean> {
    return this.lock(this.key("leader"), forMs);
  }

  async unlockLeader(): Promise<void> {
    await this.send((redis) => redis.del(this.key("leader")));
  }

  /**
   * Releases the leader's lock, after storing its sweep if it made one. The heartbeat is written last, so that it never
   * vouches for a tick that did not finish.
   */
  async stepDown(now: number, window: Window | null): Promise<void> {
    await this.send((redis) => {
      const pipeline = redis.pipeline();
      if (window)
        pipeline
          .set(this.key("window"), JSON.stringify(window))
          .zremrangebyscore(this.key("armed"), 0, Math.floor(now / 1000));
      return pipeline.del(this.key("leader")).set(this.key("heartbeat"), now).exec();
    });
  }

  lockWake(wakeId: string): Promise<boolean> {
    return this.lock(this.key(`wake:${wakeId}`), WAKE_LOCK_MS);
  }

  async armedBetween(firstSlot: number, lastSlot: number): Promise<number[]> {
    return (
      await this.send((redis) => redis.zrange<string[]>(this.key("armed"), firstSlot, lastSlot, { byScore: true }))
    ).map(Number);
  }

  async markArmed(slots: number[]): Promise<void> {
    const [first, ...rest] = slots.map((slot) => ({ score: slot, member: String(slot) }));
    if (first) await this.send((redis) => redis.zadd(this.key("armed"), first, ...rest));
  }

  async markProbed(probe: string, now: number): Promise<void> {
    await this.send((redis) => redis.set(this.key(`probe:${probe}`), now, { px: PROBE_KEPT_MS }));
  }

  async readProbed(probe: string): Promise<number | null> {
    return JSON.parse((await this.send((redis) => redis.get<string>(this.key(`probe:${probe}`)))) ?? "null");
  }

  private key(name: string): string {
    return redisKey(this.settings, name);
  }

  /** A preview may have production's address and Redis beside a database of its own, so this key names the database. */
  private copyCheckKey(): string {
    const { host, pathname } = new URL(this.settings.databaseUrl);
    return this.key(`copy-check:${host}${pathname}`);
  }

  private async lock(key: string, forMs: number): Promise<boolean> {
    return (await this.send((redis) => redis.set(key, 1, { nx: true, px: forMs }))) !== null;
  }

  private send<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    const sent = this.within(this.timeoutMs)((signal) => {
      const redis = new Redis({
        ...this.settings.redis,
        // Given a plain signal, the SDK turns an abort into a null result, which reads as "lock taken".
        signal: () => signal,
        retry: false,
        automaticDeserialization: false,
        enableAutoPipelining: false,
        enableTelemetry: false,
      });
      if (this.serviceFetch) redis.use(requestsThrough(this.serviceFetch, this.settings.redis));
      return command(redis);
    });
    return sent.catch((error) => {
      this.timeoutMs = TIMEOUT_MS;
      throw error;
    });
  }
}
