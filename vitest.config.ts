import { configDefaults, defineConfig } from "vitest/config";

const exclude = [...configDefaults.exclude, "test/browser/**", "test/package/**"];
const shared = { maxWorkers: 2, testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: shared.maxWorkers,
    projects: [
      { test: { ...shared, name: "in-process", include: ["test/**/*.test.ts"], exclude: [...exclude, "test/e2e/**"] } },
      // A project of its own, so that only these tests wait for the bundle to be built.
      { test: { ...shared, name: "e2e", include: ["test/e2e/**/*.test.ts"], globalSetup: "test/e2e/global-setup.ts" } },
    ],
  },
});
