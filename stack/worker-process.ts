// The child process that holds Miniflare. It ends with its parent, even after `kill -9`, and Miniflare's exit hook
// then ends workerd. It also keeps Miniflare's signal handlers, which exit at once, out of the caller's process.
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { Miniflare } from "miniflare";
import { SENDER_CLASS } from "../src/engine/durable-objects.js";
import { LOOPBACK } from "../src/local/loopback.js";
import type { Env } from "../src/local/variables.js";
import { limitedWorker } from "./limited-worker.js";

function relayOutput(stdout: Readable, stderr: Readable): void {
  stdout.pipe(process.stdout);
  stderr.pipe(process.stderr);
  // Miniflare does not report the death of workerd.
  stdout.on("end", () => process.exit(1));
}

async function serve(bindings: Env): Promise<void> {
  const bundle = readFileSync(new URL("../dist/worker.js", import.meta.url), "utf8");
  const miniflare = new Miniflare({
    ...limitedWorker(bundle, [SENDER_CLASS]),
    bindings,
    host: LOOPBACK,
    port: 0,
    cf: false,
    telemetry: { enabled: false },
    unsafeTriggerHandlers: true,
    // Otherwise every subrequest passes through a second Worker.
    stripCfConnectingIp: false,
    handleRuntimeStdio: relayOutput,
  });
  process.send?.(Number((await miniflare.ready).port));
}

process.once("message", serve);
// A closed terminal would otherwise end this process without running the exit hook.
for (const event of ["disconnect", "SIGHUP"]) process.on(event, () => process.exit());
if (!process.connected) process.exit();
