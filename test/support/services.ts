import type { Clock } from "../../src/engine/clock.js";
import type { Database } from "../../src/store/database.js";
import { connect } from "../../src/store/drivers/driver.js";
import { neonDriver } from "../../src/store/drivers/neon.js";
import { type Call, type Network, toRequest } from "../../src/testing/network.js";
import { holdTime } from "../../src/testing/real-work.js";
import { VIRTUAL_ENV } from "../../src/testing/virtual-host.js";
import { createNeonStandIn } from "../../stack/stand-ins/neon.js";
import { createQstashStandIn, type QstashOptions } from "../../stack/stand-ins/qstash.js";
import type { RedisBackend } from "../../stack/stand-ins/redis-backends.js";
import type { SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import type { ServiceRequest } from "../../stack/stand-ins/stand-in.js";
import { createRedisStandIn } from "../../stack/stand-ins/upstash-redis.js";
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

/** All that a scheduler on these stand-ins must be told. */
export const WORLD_ENV = { ...SERVICE_ENV, ...VIRTUAL_ENV };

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

/** The store's view of a backend, with no network in between. */
export function databaseOver(backend: SqlBackend): Database {
  const neon = createNeonStandIn({ backend, password: DATABASE_PASSWORD, Answer: TextResponse });
  const send: typeof fetch = (url, { headers, body } = {}) =>
    neon.fetch({ url: String(url), method: "POST", headers: new Headers(headers), text: async () => String(body) });
  return connect(neonDriver(SERVICE_ENV.DATABASE_URL, send), (work) => work(new AbortController().signal));
}
