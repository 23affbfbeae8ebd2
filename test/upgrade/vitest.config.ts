import { defineConfig } from "vitest/config";

// `npm run test:upgrade`: today's code against the real releases 1 and 2. It needs the git history and the npm registry.
export default defineConfig({
  test: {
    include: ["test/upgrade/**/*.test.ts"],
    globalSetup: ["test/upgrade/global-setup.ts", "test/e2e/global-setup.ts", "test/support/global-setup.ts"],
    isolate: false,
    maxWorkers: 1,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // Node loads the old releases, as it would for a user.
    server: { deps: { external: [/\/tickless-[\da-f]{7}\//] } },
  },
});
