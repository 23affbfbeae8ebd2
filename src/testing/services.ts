import type { Clock } from "../engine/clock.js";
import { createNeonStandIn } from "../local/stand-ins/neon.js";
import { createQstashStandIn, type QstashOptions } from "../local/stand-ins/qstash.js";
import type { RedisBackend } from "../local/stand-ins/redis-backends.js";
import type { SqlBackend } from "../local/stand-ins/sql-backends.js";
import type { ServiceRequest } from "../local/stand-ins/stand-in.js";
import { createRedisStandIn } from "../local/stand-ins/upstash-redis.js";
import { type Call, type Network, toRequest } from "./network.js";
import { holdTime } from "./real-work.js";
import { TextResponse } from "./text-response.js";

export const DATABASE_PASSWORD = "database-password";

export const SERVICE_ENV = {
  DATABASE_URL: `postgresql://tickless:${DATABASE_PASSWORD}@ep-world.neon.example.com/tickless`,
  UPSTASH_REDIS_REST_URL: "https://redis.example.com",
  UPSTASH_REDIS_REST_TOKEN: "redis-token",
  QSTASH_URL: "https://qstash.example.com",
  QSTASH_TOKEN: "qstash-token",
  QSTASH_CURRENT_SIGNING_KEY: "sig_current_0123456789abcdef0123456789",
  QSTASH_NEXT_SIGNING_KEY: "sig_next_0123456789abcdef0123456789",
};

export interface ServiceOptions {
  database: SqlBackend;
  /** Its keys must expire by the same clock. */
  cache: RedisBackend;
  qstash?: Partial<QstashOptions>;
}

export interface Services {
  /** What reached the stand-ins. A message counts even if it is refused or a duplicate. */
  counts: { redisCommands: number; qstashMessages: number };
  close(): void;
}

/** Puts the three stand-ins on the network, at the addresses in `SERVICE_ENV`. */
export function addServices(network: Network, clock: Clock, { database, cache, qstash }: ServiceOptions): Services {
  const counts = { redisCommands: 0, qstashMessages: 0 };

  const sqlBackend: SqlBackend = {
    ...database,
    query: (statement) => holdTime(database.query(statement)),
    transaction: (statements, mode) => holdTime(database.transaction(statements, mode)),
  };
  const neon = createNeonStandIn({ backend: sqlBackend, password: DATABASE_PASSWORD, Answer: TextResponse });
  // The driver swaps the first label of the database's host for "api".
  network.addHost("https://api.neon.example.com", { service: "postgres", serve: (call) => neon.fetch(read(call)) });

  const redisBackend: RedisBackend = {
    ...cache,
    execute(commands, atomic) {
      counts.redisCommands += commands.length;
      return holdTime(cache.execute(commands, atomic));
    },
  };
  const redis = createRedisStandIn({
    backend: redisBackend,
    token: SERVICE_ENV.UPSTASH_REDIS_REST_TOKEN,
    Answer: TextResponse,
  });
  network.addHost(SERVICE_ENV.UPSTASH_REDIS_REST_URL, { service: "redis", serve: (call) => redis.fetch(read(call)) });

  const queue = createQstashStandIn({
    token: SERVICE_ENV.QSTASH_TOKEN,
    currentSigningKey: SERVICE_ENV.QSTASH_CURRENT_SIGNING_KEY,
    nextSigningKey: SERVICE_ENV.QSTASH_NEXT_SIGNING_KEY,
    clock,
    fetch: (input, init) => network.send(input, init, "wake"),
    ...qstash,
  });
  network.addHost(SERVICE_ENV.QSTASH_URL, {
    service: "qstash",
    serve(call) {
      const { pathname } = new URL(call.url);
      if (pathname.startsWith("/v2/publish/")) counts.qstashMessages++;
      if (pathname === "/v2/batch") counts.qstashMessages += JSON.parse(call.body).length;
      return queue.fetch(toRequest(call));
    },
  });

  return { counts, close: queue.close };
}

function read({ url, method, headers, body }: Call): ServiceRequest {
  return { url, method, headers: new Headers(headers), text: async () => body };
}
