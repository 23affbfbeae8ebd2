import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/capacity/*.test.ts"],
    maxWorkers: 2,
    testTimeout: 1_800_000,
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/file-setup.ts",
  },
});
