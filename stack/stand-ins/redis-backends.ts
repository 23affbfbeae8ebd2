import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import RedisMock from "ioredis-mock";
import { type Clock, systemClock } from "../../src/engine/clock.js";

/** A command's name in lower case, then its arguments. */
export type RedisCommand = [name: string, ...args: string[]];
export type RedisReply = { result: unknown } | { error: string };

export interface RedisBackend {
  /** Runs commands in order. Rejects only if Redis is out of reach or refuses an atomic list whole. */
  execute(commands: RedisCommand[], atomic?: boolean): Promise<RedisReply[]>;
  /** Deletes every key of this backend. */
  wipe(): Promise<void>;
  close(): Promise<void>;
}

type Emulation = Record<string, (...args: string[]) => Promise<unknown>>;

// Only commands that ioredis-mock is known to answer as Redis does.
const EMBEDDED_COMMANDS = new Set(
  "ping get mget set del exists incr incrby zadd zcard zscore zrange zrem zremrangebyscore".split(" "),
);

/** Redis inside this process, in memory. */
export async function openEmbeddedRedis(clock: Clock = systemClock): Promise<RedisBackend> {
  // Mocks with the same host share their data.
  const redis = new (RedisMock as unknown as typeof Redis)({ host: randomUUID() });
  async function run(command: RedisCommand): Promise<RedisReply> {
    const [name, ...args] = withUpperCaseOptions(command);
    const emulate = EMBEDDED_COMMANDS.has(name) ? (redis as unknown as Emulation)[name] : undefined;
    if (!emulate) return { error: `ERR unknown command '${name}' in the embedded Redis` };
    return emulate(...args).then(
      (result) => ({ result }),
      (error: Error) => ({ error: error.message }),
    );
  }
  const backend: RedisBackend = {
    // The mock acts as it is called, so every list is atomic.
    execute: (commands) => Promise.all(commands.map(run)),
    wipe: async () => void (await redis.flushdb()),
    close: async () => {
      await redis.flushdb();
      redis.disconnect();
    },
  };
  return withExpiryOn(clock, backend);
}

/** ioredis-mock silently ignores options in lower case, which is how @upstash/redis sends them. */
function withUpperCaseOptions([name, ...args]: RedisCommand): RedisCommand {
  const isOption = (index: number): boolean =>
    (name === "set" && index >= 2) ||
    (name === "zrange" && index >= 3) ||
    (name === "zadd" && index >= 1 && args.slice(1, index + 1).every((arg) => /^(nx|xx|ch|incr)$/i.test(arg)));
  return [name, ...args.map((arg, index) => (isOption(index) ? arg.toUpperCase() : arg))];
}

/** A real server. While it is down commands fail at once, and the connection is tried again. */
export async function openRedis(url: string, keyPrefix = ""): Promise<RedisBackend> {
  const redis = new Redis(url, {
    keyPrefix,
    lazyConnect: true,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    retryStrategy: () => 100,
  });
  let lastError: Error | undefined;
  redis.on("error", (error) => {
    lastError = error;
  });
  await redis.connect().catch((error) => {
    redis.disconnect();
    throw lastError ?? error;
  });
  return {
    async execute(commands, atomic) {
      const batch = atomic ? redis.multi() : redis.pipeline();
      for (const [name, ...args] of commands) batch.call(name, ...args);
      return ((await batch.exec()) ?? []).map(([error, result]) => {
        if (error && error.name !== "ReplyError") throw error;
        return error ? { error: error.message } : { result };
      });
    },
    async wipe() {
      const keys = (await redis.keys("*")).filter((key) => key.startsWith(keyPrefix));
      if (keys.length > 0) await redis.del(keys.map((key) => key.slice(keyPrefix.length)));
    },
    close: async () => redis.disconnect(),
  };
}

/** Takes the expiry of `SET ... EX` and `SET ... PX` away from Redis, and keeps it by the given clock. */
export function withExpiryOn(clock: Clock, backend: RedisBackend): RedisBackend {
  const deadlines = new Map<string, number>();
  return {
    ...backend,
    async execute(commands, atomic) {
      const now = clock.now();
      const expired = [...deadlines].filter(([, deadline]) => deadline <= now).map(([key]) => key);
      for (const key of expired) deadlines.delete(key);
      const plans = commands.map(splitExpiry);
      const sweep: RedisCommand[] = expired.length > 0 ? [["del", ...expired]] : [];
      const accepted = plans.filter((plan) => !plan.error).map((plan) => plan.command);
      const replies = (await backend.execute([...sweep, ...accepted], atomic)).slice(sweep.length);
      return plans.map(({ command: [name, ...args], lifeMs, error }) => {
        if (error) return { error };
        const reply = replies.shift() as RedisReply;
        if (name === "del") for (const key of args) deadlines.delete(key);
        if (name === "set" && "result" in reply && reply.result === "OK") {
          if (lifeMs) deadlines.set(args[0] as string, now + lifeMs);
          else deadlines.delete(args[0] as string);
        }
        return reply;
      });
    },
  };
}

function splitExpiry(command: RedisCommand): { command: RedisCommand; lifeMs?: number; error?: string } {
  const at = command.findIndex((arg, index) => index >= 3 && /^[ep]x$/i.test(arg));
  if (command[0] !== "set" || at < 0) return { command };
  const amount = command[at + 1] ?? "";
  if (!/^-?\d+$/.test(amount)) return { command, error: "ERR value is not an integer or out of range" };
  if (Number(amount) <= 0) return { command, error: "ERR invalid expire time in 'set' command" };
  const unitMs = command[at]?.toLowerCase() === "ex" ? 1000 : 1;
  return { command: command.toSpliced(at, 2) as RedisCommand, lifeMs: Number(amount) * unitMs };
}
