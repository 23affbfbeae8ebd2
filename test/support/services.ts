import pg from "pg";
import type { Clock } from "../../src/engine/clock.js";
import { createNeonStandIn } from "../../src/local/stand-ins/neon.js";
import { createQstashStandIn, type QstashOptions } from "../../src/local/stand-ins/qstash.js";
import type { RedisBackend } from "../../src/local/stand-ins/redis-backends.js";
import type { SqlBackend } from "../../src/local/stand-ins/sql-backends.js";
import { createRedisStandIn } from "../../src/local/stand-ins/upstash-redis.js";
import { borrowDatabase, openTestRedis } from "./databases.js";
import { type createNetwork, toRequest } from "./network.js";
import { finishRealWork, holdTime } from "./real-work.js";

const DATABASE_PASSWORD = "database-password";

export const SERVICE_ENV = {
  DATABASE_URL: `postgresql://tickless:${DATABASE_PASSWORD}@ep-world.neon.example.com/tickless`,
  UPSTASH_REDIS_REST_URL: "https://redis.example.com",
  UPSTASH_REDIS_REST_TOKEN: "redis-token",
  QSTASH_URL: "https://qstash.example.com",
  QSTASH_TOKEN: "qstash-token",
  QSTASH_CURRENT_SIGNING_KEY: "sig_current_0123456789abcdef0123456789",
  QSTASH_NEXT_SIGNING_KEY: "sig_next_0123456789abcdef0123456789",
};

/** Puts the three stand-ins on the network, at the addresses in `SERVICE_ENV`. */
export async function openServices(
  network: ReturnType<typeof createNetwork>,
  clock: Clock,
  qstashOptions?: Partial<QstashOptions>,
  givenDatabase?: SqlBackend,
) {
  const database = givenDatabase ?? (await borrowDatabase());
  const cache = await openTestRedis(clock);
  /** What reached the stand-ins. A message counts even if it is refused or a duplicate. */
  const counts = { redisCommands: 0, qstashMessages: 0 };

  const sqlBackend: SqlBackend = {
    ...database,
    query: (statement) => holdTime(database.query(statement)),
    transaction: (statements, mode) => holdTime(database.transaction(statements, mode)),
  };
  const neon = createNeonStandIn({ backend: sqlBackend, password: DATABASE_PASSWORD });
  // The driver swaps the first label of the database's host for "api".
  network.addHost("https://api.neon.example.com", {
    service: "postgres",
    serve: (call) => neon.fetch(toRequest(call)),
  });

  const redisBackend: RedisBackend = {
    ...cache,
    execute(commands, atomic) {
      counts.redisCommands += commands.length;
      return holdTime(cache.execute(commands, atomic));
    },
  };
  const redis = createRedisStandIn({ backend: redisBackend, token: SERVICE_ENV.UPSTASH_REDIS_REST_TOKEN });
  network.addHost(SERVICE_ENV.UPSTASH_REDIS_REST_URL, {
    service: "redis",
    serve: (call) => redis.fetch(toRequest(call)),
  });

  const qstash = createQstashStandIn({
    token: SERVICE_ENV.QSTASH_TOKEN,
    currentSigningKey: SERVICE_ENV.QSTASH_CURRENT_SIGNING_KEY,
    nextSigningKey: SERVICE_ENV.QSTASH_NEXT_SIGNING_KEY,
    clock,
    fetch: (input, init) => network.send(input, init, "wake"),
    ...qstashOptions,
  });
  network.addHost(SERVICE_ENV.QSTASH_URL, {
    service: "qstash",
    serve(call) {
      const { pathname } = new URL(call.url);
      if (pathname.startsWith("/v2/publish/")) counts.qstashMessages++;
      if (pathname === "/v2/batch") counts.qstashMessages += JSON.parse(call.body).length;
      return qstash.fetch(toRequest(call));
    },
  });

  return {
    counts,
    wipeRedis: () => holdTime(cache.wipe()),
    /** Rows come back as the Neon driver gives them: `int8` as text, `timestamptz` as a Date, JSON parsed. */
    async sql(query: string, params: unknown[] = []): Promise<Record<string, ReturnType<typeof JSON.parse>>[]> {
      const { fields, rows } = await sqlBackend.query({ query, params: params.map(toText) });
      const parse = (text: string | null | undefined, type: number) =>
        text == null ? null : pg.types.getTypeParser(type)(text);
      return rows.map((row) =>
        Object.fromEntries(fields.map(({ name, dataTypeID }, index) => [name, parse(row[index], dataTypeID)])),
      );
    },
    async close() {
      qstash.close();
      await finishRealWork();
      await Promise.all([givenDatabase ? null : database.close(), cache.close()]);
    },
  };
}

function toText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) {
    const items = value.map((item) => toText(item)?.replace(/["\\]/g, "\\$&").replace(/^.*$/s, '"$&"') ?? "NULL");
    return `{${items.join(",")}}`;
  }
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
