// The checks that are too slow for CI. Name some to run only those: npm run check:release -- package mastra
import { runStages } from "./ci-runner.js";

await runStages([
  [{ name: "build", check: "npm run --silent build" }],
  // The soak judges by real time, so it has the machine to itself.
  [{ name: "soak", check: "npm run --silent soak -- --seconds 60" }],
  // This is also the only run of the slow suite on PGlite. It comes before Mastra, which needs the same Node installed.
  [{ name: "node24", tests: ".ci/with-node 24 npx vitest run", needs: ["build"] }],
  [
    { name: "package", tests: "npm run --silent test:package --" },
    { name: "mastra", tests: "npm run --silent test:mastra --", needs: ["build"] },
    { name: "prisma", tests: "npm run --silent test:prisma --", needs: ["servers"] },
    { name: "capacity", tests: "npm run --silent test:capacity --", needs: ["servers"] },
    { name: "simulator", check: "npm run --silent simulate -- --seeds 100" },
    { name: "simulator-timer", check: "npm run --silent simulate -- --wakeups timer --seeds 40" },
    { name: "simulator-alarm", check: "npm run --silent simulate -- --wakeups alarm --seeds 40" },
    { name: "backlog", tests: "TEST_BACKLOG=5000 npx vitest run test/costs/budgets" },
    { name: "memory", check: "npm run --silent measure-memory" },
  ],
]);
