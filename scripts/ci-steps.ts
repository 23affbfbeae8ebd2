import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

type Env = Record<string, string>;

export const totals = { passed: 0, failed: 0 };

/** Runs a shell command that counts as one check. */
export async function check(name: string, command: string, env: Env = {}): Promise<void> {
  if (await succeeds(name, command, env)) totals.passed += 1;
  else totals.failed += 1;
}

/** Runs a shell command that ends in Vitest's arguments, and counts each of its tests. Skipped tests count as neither. */
export async function tests(name: string, command: string, env: Env = {}): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "tickless-ci-"));
  const file = join(folder, "report.json");
  const ok = await succeeds(name, `${command} --reporter=default --reporter=json --outputFile.json="${file}"`, env);
  const { numPassedTests = 0, numFailedTests = 0 } = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  rmSync(folder, { recursive: true });
  totals.passed += numPassedTests;
  // A run can fail with no failed test: a file that does not load, an unhandled rejection, nothing to run.
  totals.failed += Math.max(numFailedTests, ok && numPassedTests > 0 ? 0 : 1);
}

async function succeeds(name: string, command: string, env: Env): Promise<boolean> {
  console.log(`\n== ${name}`);
  const began = Date.now();
  const child = spawn(command, {
    shell: true,
    stdio: ["ignore", "inherit", "inherit"],
    env: { ...process.env, ...env },
  });
  const [status] = await once(child, "exit");
  console.log(`== ${name}: ${status === 0 ? "ok" : "FAILED"} in ${Math.round((Date.now() - began) / 1000)} s`);
  return status === 0;
}
