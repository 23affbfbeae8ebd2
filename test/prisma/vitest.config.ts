import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/prisma/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 600_000,
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/file-setup.ts",
  },
});
