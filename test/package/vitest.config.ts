import { defineConfig } from "vitest/config";

// `npm run test:package`: slow checks of the package as users install and deploy it. They need the npm registry.
export default defineConfig({
  test: {
    include: ["test/package/**/*.test.ts"],
    globalSetup: "test/package/global-setup.ts",
    // Most of the time goes on waiting for real seconds.
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 900_000,
    // The compiled samples must resolve `tickless` as Node does.
    server: { deps: { external: [/\/\.samples\//] } },
  },
});
