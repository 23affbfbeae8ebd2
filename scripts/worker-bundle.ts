import { fileURLToPath } from "node:url";
import type { BuildOptions } from "esbuild";

/** The options are those of `wrangler deploy` with our wrangler.toml. Without splitting, a dynamic import stays lazy in the one file. */
export const WORKER_BUNDLE = {
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: ["src/hosts/cloudflare.ts"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2024",
  conditions: ["workerd", "worker", "browser"],
  define: { "process.env.NODE_ENV": '"production"' },
  logLevel: "silent",
} satisfies BuildOptions;
