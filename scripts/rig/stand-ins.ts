import { setTimeout as sleep } from "node:timers/promises";
import { type Handler, LOOPBACK, listenForRequests } from "../../src/local/loopback.js";
import { type Env, randomToken } from "../../src/local/variables.js";
import { createNeonStandIn } from "../../stack/stand-ins/neon.js";
import { createQstashStandIn } from "../../stack/stand-ins/qstash.js";
import { openRedis } from "../../stack/stand-ins/redis-backends.js";
import { openPostgres, type SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import { createRedisStandIn } from "../../stack/stand-ins/upstash-redis.js";
import { type Distance, distant, NO_DISTANCE } from "./distance.js";

export interface StandInOptions {
  postgresUrl: string;
  redisUrl: string;
  distance?: Distance;
  /** Release 2 sends its batches of wakes as text, which the stand-in for QStash would refuse. */
  acceptsUntypedBatches?: boolean;
}

export interface Counts {
  databaseCalls: number;
  claims: number;
  /** The time that all claims have spent in the database. */
  claimMs: number;
  messages: number;
  wakesInFlight: number;
  peakWakesInFlight: number;
}

export function noCounts(): Counts {
  return { databaseCalls: 0, claims: 0, claimMs: 0, messages: 0, wakesInFlight: 0, peakWakesInFlight: 0 };
}

export interface StandIns {
  /** The variables that point a scheduler at them. */
  env: Env;
  counts: Counts;
  close(): Promise<void>;
}

/** Neon's and Upstash's stand-ins in front of real servers, and QStash's, all counting. */
export async function startStandIns({
  postgresUrl,
  redisUrl,
  distance = NO_DISTANCE,
  acceptsUntypedBatches,
}: StandInOptions): Promise<StandIns> {
  const counts = noCounts();
  const token = randomToken();
  const keys = { currentSigningKey: `sig_${randomToken()}`, nextSigningKey: `sig_${randomToken()}` };
  const [database, cache] = await Promise.all([openPostgres(postgresUrl), openRedis(redisUrl, `${randomToken()}:`)]);
  const query: SqlBackend["query"] = async (statement) => {
    const began = performance.now();
    const result = await database.query(statement);
    if (statement.query.includes(".claim_due_executions(")) {
      counts.claims++;
      counts.claimMs += performance.now() - began;
    }
    return result;
  };
  const neon = createNeonStandIn({ backend: { ...database, query }, password: token });
  const qstash = createQstashStandIn({
    token,
    ...keys,
    async fetch(input, init) {
      counts.peakWakesInFlight = Math.max(counts.peakWakesInFlight, ++counts.wakesInFlight);
      if (distance.deliveryMs > 0) await sleep(distance.deliveryMs);
      return fetch(input, init).finally(() => counts.wakesInFlight--);
    },
  });

  const listeners = await Promise.all([
    serve(distance.postgresMs, (request) => {
      counts.databaseCalls++;
      return neon.fetch(request);
    }),
    serve(distance.redisMs, createRedisStandIn({ backend: cache, token }).fetch),
    serve(distance.publishMs, async (request) => {
      const added = request.url.endsWith("/v2/batch") ? (await request.clone().json()).length : 1;
      counts.messages += added;
      if (acceptsUntypedBatches) request.headers.set("content-type", "application/json");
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

async function serve(roundTripMs: number, handler: Handler): ReturnType<typeof listenForRequests> {
  const listener = await listenForRequests();
  listener.serve(distant(roundTripMs, handler));
  return listener;
}
