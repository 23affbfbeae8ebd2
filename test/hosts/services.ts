import { systemClock } from "../../src/engine/clock.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { createNeonStandIn } from "../../stack/stand-ins/neon.js";
import { createQstashStandIn } from "../../stack/stand-ins/qstash.js";
import { createRedisStandIn } from "../../stack/stand-ins/upstash-redis.js";
import { borrowDatabase, openTestRedis } from "../support/databases.js";
import { SERVICE_ENV } from "../support/services.js";

export const SECRETS = {
  TICKLESS_API_KEY: "root-key-0123456789abcdef0123456789",
  TICKLESS_SECRET: "master-secret-0123456789abcdef0123456789",
  CRON_SECRET: "cron-secret-0123456789abcdef0123456789",
};

/** The three stand-ins on loopback ports and in real time, for a host that the test starts itself. */
export async function startServices({ migrate = true } = {}) {
  const [database, cache] = await Promise.all([borrowDatabase({ migrated: migrate }), openTestRedis(systemClock)]);
  const qstash = createQstashStandIn({
    token: SERVICE_ENV.QSTASH_TOKEN,
    currentSigningKey: SERVICE_ENV.QSTASH_CURRENT_SIGNING_KEY,
    nextSigningKey: SERVICE_ENV.QSTASH_NEXT_SIGNING_KEY,
  });
  let qstashCalls = 0;
  const listeners = await Promise.all([listenForRequests(), listenForRequests(), listenForRequests()]);
  const [neonPort, redisPort, qstashPort] = listeners;
  neonPort.serve(createNeonStandIn({ backend: database, password: "password" }).fetch);
  redisPort.serve(createRedisStandIn({ backend: cache, token: SERVICE_ENV.UPSTASH_REDIS_REST_TOKEN }).fetch);
  qstashPort.serve((request) => {
    qstashCalls += 1;
    return qstash.fetch(request);
  });

  const env = {
    ...SERVICE_ENV,
    DATABASE_URL: `postgres://tickless:password@127.0.0.1:${neonPort.port}/tickless`,
    UPSTASH_REDIS_REST_URL: redisPort.url,
    QSTASH_URL: qstashPort.url,
    TICKLESS_ALLOWED_PRIVATE_HOSTS: "127.0.0.1",
  };
  return {
    env,
    qstashCalls: () => qstashCalls,
    async close() {
      qstash.close();
      await Promise.all(listeners.map((listener) => listener.close()));
      await Promise.all([database.close(), cache.close()]);
    },
  };
}
