// Runs a module in a process of its own, whose heap is capped as a Worker's memory is.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { Env } from "../../src/local/variables.js";

/** The module is bundled first, because a loader would take much of the heap. Returns the bundle's path. */
export async function bundleForNode(entry: URL): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "tickless-capped-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const outfile = join(folder, "main.mjs");
  await build({
    entryPoints: [fileURLToPath(entry)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  });
  return outfile;
}

/** Waits until the process has sent its first message, or has ended. */
export async function startCapped(file: string, capMb: string, env: Env): Promise<ChildProcess> {
  // V8 adds a young generation to this, which is 48 MB unless it is capped too.
  const execArgv = [`--max-old-space-size=${capMb}`, "--max-semi-space-size=4"];
  const child = fork(file, { env, execArgv, stdio: ["ignore", "inherit", "ignore", "ipc"] });
  await Promise.race([once(child, "message"), once(child, "exit")]);
  return child;
}
