import { setTimeout as sleep } from "node:timers/promises";
import { type Handler, LOOPBACK, listenForRequests } from "../../src/local/loopback.js";
import { createNeonStandIn } from "../../src/local/stand-ins/neon.js";
import { createQstashStandIn } from "../../src/local/stand-ins/qstash.js";
import { openRedis } from "../../src/local/stand-ins/redis-backends.js";
import { openPostgres } from "../../src/local/stand-ins/sql-backends.js";
import { createRedisStandIn } from "../../src/local/stand-ins/upstash-redis.js";
import { type Env, randomToken } from "../../src/local/variables.js";

export interface StandInOptions {
  postgresUrl: string;
  redisUrl: string;
  /** Added to each database call. */
  databaseDelayMs?: number;
}

export interface Counts {
  databaseCalls: number;
  messages: number;
  wakesInFlight: number;
  peakWakesInFlight: number;
}

export interface StandIns {
  /** The variables that point a scheduler at them. */
  env: Env;
  counts: Counts;
  close(): Promise<void>;
}

/** Neon's and Upstash's stand-ins in front of real servers, and QStash's, all counting. */
export async function startStandIns({ postgresUrl, redisUrl, databaseDelayMs }: StandInOptions): Promise<StandIns> {
  const counts: Counts = { databaseCalls: 0, messages: 0, wakesInFlight: 0, peakWakesInFlight: 0 };
  const token = randomToken();
  const keys = { currentSigningKey: `sig_${randomToken()}`, nextSigningKey: `sig_${randomToken()}` };
  const [database, cache] = await Promise.all([openPostgres(postgresUrl), openRedis(redisUrl, `${randomToken()}:`)]);
  const neon = createNeonStandIn({ backend: database, password: token });
  const qstash = createQstashStandIn({
    token,
    ...keys,
    fetch(input, init) {
      counts.peakWakesInFlight = Math.max(counts.peakWakesInFlight, ++counts.wakesInFlight);
      return fetch(input, init).finally(() => counts.wakesInFlight--);
    },
  });

  const listeners = await Promise.all([
    serve(async (request) => {
      counts.databaseCalls++;
      if (databaseDelayMs) await sleep(databaseDelayMs);
      return neon.fetch(request);
    }),
    serve(createRedisStandIn({ backend: cache, token }).fetch),
    serve(async (request) => {
      const added = request.url.endsWith("/v2/batch") ? (await request.clone().json()).length : 1;
      counts.messages += added;
      return qstash.fetch(request);
    }),
  ]);
  return {
    counts,
    env: {
      DATABASE_URL: `postgres://tickless:${token}@${LOOPBACK}:${listeners[0].port}/tickless`,
      UPSTASH_REDIS_REST_URL: listeners[1].url,
      UPSTASH_REDIS_REST_TOKEN: token,
      QSTASH_URL: listeners[2].url,
      QSTASH_TOKEN: token,
      QSTASH_CURRENT_SIGNING_KEY: keys.currentSigningKey,
      QSTASH_NEXT_SIGNING_KEY: keys.nextSigningKey,
    },
    async close(): Promise<void> {
      qstash.close();
      await Promise.all([...listeners, database, cache].map((resource) => resource.close()));
    },
  };
}

async function serve(handler: Handler): ReturnType<typeof listenForRequests> {
  const listener = await listenForRequests();
  listener.serve(handler);
  return listener;
}
