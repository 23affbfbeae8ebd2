import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { runProgram } from "../../src/cli/program.js";
import { systemClock } from "../../src/engine/clock.js";
// Loaded now: on a busy machine, virtual time would run on while the first request waits for it.
import "../../src/http/rest.js";

const NO_NETWORK = () => Promise.reject(new TypeError("fetch failed", { cause: new Error("no such host") }));

/** A folder that goes when the test ends. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tickless-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isBytes = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isBytes ? content : JSON.stringify(content));
  }
  return folder;
}

/** The command line in process: in a world, with its address and root key, or else with no network. */
export function commandLine(world?, { files = {}, cwd = folderWith(files), env = {}, ...overrides } = {}) {
  const clock = world && {
    now: world.now,
    after(delayMs, callback) {
      const cancel = world.clock.after(delayMs, callback);
      // A short wait is a pause between polls, and moves the world on. A long one is a timeout.
      if (delayMs <= 1000) void world.advance(delayMs);
      return cancel;
    },
  };
  async function run(...args) {
    const written = { out: "", err: "" };
    const stream = (name) => ({
      write(text) {
        written[name] += text;
      },
    });
    const code = await runProgram(args.map(String), {
      env: { TICKLESS_URL: world?.env.TICKLESS_URL, TICKLESS_API_KEY: world?.env.TICKLESS_API_KEY, ...env },
      cwd,
      stdout: stream("out"),
      stderr: stream("err"),
      fetch: world?.fetch ?? NO_NETWORK,
      clock: clock ?? systemClock,
      ...overrides,
    });
    return { code, ...written };
  }
  return Object.assign(run, { cwd, json: async (...args) => JSON.parse((await run(...args, "--json")).out) });
}
