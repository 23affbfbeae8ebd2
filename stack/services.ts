import type { UpstashSettings } from "../src/engine/settings.js";
import type { DataFolder } from "../src/local/data-folder.js";
import { type Handler, LOOPBACK } from "../src/local/loopback.js";
import { explained } from "../src/local/startup-error.js";
import { type Env, randomToken } from "../src/local/variables.js";
import { createNeonStandIn } from "./stand-ins/neon.js";
import { createQstashStandIn } from "./stand-ins/qstash.js";
import { openEmbeddedRedis, openRedis } from "./stand-ins/redis-backends.js";
import { openPglite, openPostgres, type SqlBackend } from "./stand-ins/sql-backends.js";
import { createRedisStandIn } from "./stand-ins/upstash-redis.js";

export type ServiceName = "neon" | "redis" | "qstash";

/** A hosted service, and how to stand in for it. */
export interface Service {
  name: ServiceName;
  /** The variables that point the Worker at a stand-in on this port. One that the user gave wins. */
  variables(port: number): Env;
  open(settings: UpstashSettings): Promise<{ fetch: Handler; close(): void | Promise<void> }>;
}

export function neonService(postgresUrl: string | undefined, folder: DataFolder | undefined): Service {
  const password = randomToken();
  function openBackend(): Promise<SqlBackend> {
    if (postgresUrl) return explained("Cannot connect to LOCAL_POSTGRES_URL", () => openPostgres(postgresUrl));
    if (!folder) return openPglite();
    return explained(`Cannot open the database in ${folder.path}`, () => folder.openStore("postgres", openPglite));
  }
  return {
    name: "neon",
    variables: (port) => ({ DATABASE_URL: `postgres://tickless:${password}@${LOOPBACK}:${port}/tickless` }),
    async open() {
      const backend = await openBackend();
      return { fetch: createNeonStandIn({ backend, password }).fetch, close: () => backend.close() };
    },
  };
}

/**
 * Redis starts empty every time, on a real server by a fresh key prefix. QStash's stand-in forgets its messages in a
 * restart, so an old "already armed" mark would leave its slot with no wake.
 */
export function redisService(redisUrl: string | undefined): Service {
  const prefix = `local-${randomToken().slice(0, 12)}:`;
  return {
    name: "redis",
    variables: (port) => ({
      UPSTASH_REDIS_REST_URL: `http://${LOOPBACK}:${port}`,
      UPSTASH_REDIS_REST_TOKEN: randomToken(),
    }),
    async open({ redis: { token } }) {
      const backend = redisUrl
        ? await explained("Cannot connect to LOCAL_REDIS_URL", () => openRedis(redisUrl, prefix))
        : await openEmbeddedRedis();
      return {
        fetch: createRedisStandIn({ backend, token }).fetch,
        async close(): Promise<void> {
          // A server that is down keeps a few small keys, which is no reason to fail the stop.
          await backend.wipe().catch(() => {});
          await backend.close();
        },
      };
    },
  };
}

export function qstashService(parallelism: number | undefined): Service {
  return {
    name: "qstash",
    variables: (port) => ({
      QSTASH_URL: `http://${LOOPBACK}:${port}`,
      QSTASH_TOKEN: randomToken(),
      QSTASH_CURRENT_SIGNING_KEY: `sig_${randomToken()}`,
      QSTASH_NEXT_SIGNING_KEY: `sig_${randomToken()}`,
    }),
    open: async ({ qstash }) => createQstashStandIn({ ...qstash, parallelism }),
  };
}
