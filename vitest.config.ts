import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const fromRoot = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** These folders have a configuration and a command of their own. */
const APART = /^test\/(browser|capacity|mastra|package|upgrade)\//;
const files = readdirSync(fromRoot("test"), { recursive: true, encoding: "utf8" })
  .map((name) => `test/${name.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(".test.ts") && !APART.test(file));
const e2e = files.filter((file) => file.startsWith("test/e2e/"));
const mocking = files.filter((file) => readFileSync(fromRoot(file), "utf8").includes("vi.mock("));

const common = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: "test/support/file-setup.ts" };
const sdkIn = (path: string) => ({ alias: [{ find: /^tickless-sdk\/(.*)/, replacement: fromRoot(path) }] });

export default defineConfig({
  test: {
    // One more than CI has cores, since the end-to-end tests mostly wait for real time.
    maxWorkers: 3,
    globalSetup: "test/support/global-setup.ts",
    projects: [
      // These files share the processes, and with them the loaded modules and a started database.
      {
        resolve: sdkIn("src/sdk/$1.ts"),
        test: { ...common, name: "shared", include: files, exclude: [...e2e, ...mocking], isolate: false },
      },
      { resolve: sdkIn("src/sdk/$1.ts"), test: { ...common, name: "mocking", include: mocking, exclude: e2e } },
      // Only these wait for the bundle to be built.
      {
        resolve: sdkIn("dist/sdk/$1.js"),
        test: { ...common, name: "e2e", include: e2e, globalSetup: "test/e2e/global-setup.ts" },
      },
    ],
  },
});
