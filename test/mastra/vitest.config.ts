import { defineConfig } from "vitest/config";

// `npm run test:mastra`: the packed SDK in a real Mastra project. It needs the npm registry and PostgreSQL.
export default defineConfig({
  test: {
    include: ["test/mastra/*.test.ts"],
    globalSetup: "test/mastra/global-setup.ts",
    fileParallelism: false,
    maxConcurrency: 3,
    testTimeout: 600_000,
    hookTimeout: 300_000,
  },
});
