// The steps of .ci/run. Name some to run only those: npx tsx scripts/ci.ts lint types
// They must fit in 15 minutes on two cores, installs included. What does not fit goes in check-release.ts.
import { runStages } from "./ci-runner.js";

/** What must hold whatever wakes the engine. The quick suite runs it against QStash. */
const BEHAVIOUR = [
  "test/api/schedules",
  "test/engine/automatic-retries",
  "test/engine/callbacks",
  "test/engine/delivery",
  "test/engine/firing",
  "test/engine/policies",
  "test/timers/",
];

await runStages([
  [
    { name: "lint", check: "npm run --silent lint" },
    { name: "types", check: "npm run --silent typecheck" },
    { name: "imports", check: "npx tsx scripts/check-imports.ts" },
    { name: "docs", check: "npm run --silent docs -- --check" },
  ],
  // Packing runs the `prepare` script, which is the build.
  [{ name: "build", check: 'npm pack --quiet --pack-destination "$SCRATCH" && npm run --silent pack:sdk "$SCRATCH"' }],
  [{ name: "quick", tests: "npm test --" }],
  // The quick suite runs again because its races need several connections, and PGlite has only one.
  [{ name: "postgres", tests: 'npx vitest run --project "quick*" --project "slow*"', needs: ["servers"] }],
  [
    { name: "upgrade", tests: "npm run --silent test:upgrade --", needs: ["build", "servers"] },
    { name: "browser", tests: "npm run --silent test:browser --", needs: ["build"] },
    { name: "timer", tests: `TEST_WAKEUPS=timer npx vitest run ${BEHAVIOUR.join(" ")}`, needs: ["servers"] },
    {
      name: "alarm",
      tests: `TEST_WAKEUPS=alarm npx vitest run ${BEHAVIOUR.join(" ")} test/engine/database-copy`,
      needs: ["servers"],
    },
    { name: "e2e", tests: "npm run --silent test:e2e --", needs: ["build"] },
  ],
]);
