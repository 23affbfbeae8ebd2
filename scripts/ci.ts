// The steps of .ci/run, one a line. A failed step does not stop the later ones.
import { check, tests, totals } from "./ci-steps.js";
import { startPostgres, startRedis } from "./servers.js";

try {
  const [postgres, redis] = await Promise.all([startPostgres({ fsync: "off" }), startRedis()]);
  const realServers = { TEST_POSTGRES_URL: postgres.url, TEST_REDIS_URL: redis.url };

  await check("Lint", "npm run --silent lint");
  await check("Types", "npm run --silent typecheck");
  await check("Import direction", "npx tsx scripts/check-imports.ts");
  await tests("Tests", "npm test --");
  await tests("Tests on real PostgreSQL and Redis", "npm test -- --exclude 'test/e2e/**'", realServers);
  await tests("Budgets with a backlog of 5,000", "npm test -- test/costs/budgets", { TEST_BACKLOG: "5000" });
  await check("A short soak", "npm run --silent soak -- --seconds 60");
  await tests("The dashboard in Chromium", "npm run --silent test:browser --");
  await tests("Tests on Node 24", ".ci/with-node 24 npm test --");
  await tests("The package, both hosts' builds and the manual", "npm run --silent test:package --");

  await Promise.all([postgres.stop(), redis.stop()]);
} catch (error) {
  console.error(error);
  totals.failed += 1;
}

console.log(`\n${totals.passed} passed, ${totals.failed} failed`);
process.exit(totals.failed > 0 ? 1 : 0);
