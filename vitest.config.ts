import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const fromRoot = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** These folders have a configuration and a command of their own. */
const APART = /^test\/(browser|capacity|mastra|package|prisma|upgrade)\//;

/** `npm run test:slow` runs the files whose paths begin like this, and `npm test` leaves them out. */
const SLOW = [
  // Large backlogs, or days of ticks.
  "test/calendar/engine",
  "test/calendar/moves",
  "test/costs/bills",
  "test/costs/budgets",
  "test/engine/automatic-retries",
  "test/engine/batches",
  "test/engine/bursts",
  "test/engine/costly-rules",
  "test/engine/full-batches",
  "test/engine/lanes",
  "test/engine/limits",
  "test/engine/senders",
  "test/engine/retention",
  "test/engine/waiting-behind-limits",
  "test/sdk/reconcile",
  "test/sequences/steps",
  // Many seeded cases.
  "test/calendar/properties",
  "test/calendar/restrictions",
  "test/simulator/",
  // Long stories, told through a client. `npm test` keeps a file each for the agent, the command line and the dashboard.
  "test/agent/actions",
  "test/agent/frameworks",
  "test/agent/mcp",
  "test/agent/requests",
  "test/apps/mastra-client",
  "test/cli/batches",
  "test/cli/deploy",
  "test/cli/doctor",
  "test/cli/export",
  "test/cli/import",
  "test/cli/operating",
  "test/dashboard/calendars",
  "test/dashboard/monitoring",
  "test/dashboard/saving",
  "test/dashboard/truth",
  "test/dashboard/workflows",
  "test/recipes/",
  "test/sdk/mastra",
  "test/sequences/cli",
  "test/sequences/stops",
  // Each starts a process, a server or a database of its own.
  "test/hosts/any-postgres",
  "test/hosts/node.",
  "test/hosts/start-up",
  "test/inbox/turning-on",
  "test/store/drivers",
  "test/support/world",
  "test/testing/test-scheduler",
];

function suiteOf(file: string): string {
  if (file.startsWith("test/e2e/")) return "e2e";
  return SLOW.some((start) => file.startsWith(start)) ? "slow" : "quick";
}

const files = readdirSync(fromRoot("test"), { recursive: true, encoding: "utf8" })
  .map((name) => `test/${name.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(".test.ts") && !APART.test(file));
const filesOf = (suite: string) => files.filter((file) => suiteOf(file) === suite);

const common = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: "test/support/file-setup.ts" };
const sdkIn = (path: string) => ({ alias: [{ find: /^tickless-sdk\/(.*)/, replacement: fromRoot(path) }] });

/** Files share a process, with its loaded modules and its started database. One that mocks a module needs its own. */
function projectsOf(suite: string) {
  const resolve = sdkIn("src/sdk/$1.ts");
  const mocking = filesOf(suite).filter((file) => readFileSync(fromRoot(file), "utf8").includes("vi.mock("));
  return [
    { resolve, test: { ...common, name: suite, include: filesOf(suite), exclude: mocking, isolate: false } },
    { resolve, test: { ...common, name: `${suite}:mocking`, include: mocking } },
  ];
}

export default defineConfig({
  test: {
    // Each worker loads the source and compiles PGlite anew, so a worker without a core of its own only costs time.
    maxWorkers: 2,
    globalSetup: "test/support/global-setup.ts",
    projects: [
      ...projectsOf("quick"),
      ...projectsOf("slow"),
      // Only these wait for the bundle to be built.
      {
        resolve: sdkIn("dist/sdk/$1.js"),
        test: { ...common, name: "e2e", include: filesOf("e2e"), globalSetup: "test/e2e/global-setup.ts" },
      },
    ],
  },
});
