// The steps of .ci/run, one a line. A failed step does not stop the later ones.
import { inspect } from "node:util";
import pg from "pg";
import { check, results, sideBySide, tests } from "./ci-steps.js";
import { resultOfCheck, summaryOf } from "./ci-summary.js";
import { startPostgres, startRedis } from "./servers.js";

/** The address of a role that is no superuser, as on Neon. */
async function addPlainRole(superuserUrl: string): Promise<string> {
  const client = new pg.Client(superuserUrl);
  await client.connect();
  await client.query("create role plain login createdb").finally(() => client.end());
  return Object.assign(new URL(superuserUrl), { username: "plain" }).href;
}

try {
  const [postgres, redis] = await Promise.all([startPostgres({ fsync: "off" }), startRedis()]);
  const realServers = { TEST_POSTGRES_URL: await addPlainRole(postgres.url), TEST_REDIS_URL: redis.url };

  // These use every core, or judge by real time.
  await tests("Tests", "npx vitest run");
  await tests("Tests on Node 24", ".ci/with-node 24 npx vitest run");
  await check("A short soak", "npm run --silent soak -- --seconds 60");

  await sideBySide(
    () => tests("The package, both hosts' builds, the examples and the manual", "npm run --silent test:package --"),
    () => tests("Mastra", "npm run --silent test:mastra --"),
    () =>
      tests("Tests on real PostgreSQL and Redis", "npx vitest run --exclude 'test/e2e/**' --maxWorkers 1", realServers),
    () => tests("Upgrades from release 1", "npm run --silent test:upgrade --", realServers),
    () => tests("The dashboard in Chromium, and the metrics", "npm run --silent test:browser --"),
    () => tests("Capacity on a slow network", "npm run --silent test:capacity --", realServers),
    () => check("Memory under the largest requests", "npm run --silent measure-memory"),
    () => check("The simulator", "npm run --silent simulate -- --seeds 100"),
    () => tests("Budgets with a backlog of 5,000", "npx vitest run test/costs/budgets", { TEST_BACKLOG: "5000" }),
    () => check("Types", "npm run --silent typecheck"),
    () => check("Lint", "npm run --silent lint"),
    () => check("Imports: their direction, and no circles", "npx tsx scripts/check-imports.ts"),
  );

  await Promise.all([postgres.stop(), redis.stop()]);
} catch (error) {
  results.push(resultOfCheck({ name: "The servers", ok: false, seconds: 0, output: inspect(error) }));
}

console.log(summaryOf(results));
process.exit(results.some(({ failures }) => failures.length > 0) ? 1 : 0);
