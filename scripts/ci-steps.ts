import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

type Env = Record<string, string>;

const scratch = mkdtempSync(join(tmpdir(), "tickless-ci-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const totals = { passed: 0, failed: 0 };

/** Runs a shell command that counts as one check. */
export async function check(name: string, command: string, env: Env = {}): Promise<void> {
  if (await succeeds(name, command, env)) totals.passed += 1;
  else totals.failed += 1;
}

/** Runs a shell command that ends in Vitest's arguments, and counts each of its tests. Skipped tests count as neither. */
export async function tests(name: string, command: string, env: Env = {}): Promise<void> {
  const file = join(scratch, `${randomUUID()}.json`);
  const ok = await succeeds(name, `${command} --reporter=default --reporter=json --outputFile.json="${file}"`, env);
  const { numPassedTests = 0, numFailedTests = 0 } = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  totals.passed += numPassedTests;
  // A run can fail with no failed test: a file that does not load, an unhandled rejection, nothing to run.
  totals.failed += Math.max(numFailedTests, ok && numPassedTests > 0 ? 0 : 1);
}

/** Runs the steps two at a time, so give the longest first. */
export async function sideBySide(...steps: (() => Promise<void>)[]): Promise<void> {
  async function work(): Promise<void> {
    for (let step = steps.shift(); step; step = steps.shift()) await step();
  }
  await Promise.all([work(), work()]);
}

/** Prints the output in one piece at the end, so that two steps do not mix theirs. */
async function succeeds(name: string, command: string, env: Env): Promise<boolean> {
  console.log(`== ${name}: started`);
  const began = Date.now();
  const output = join(scratch, `${randomUUID()}.log`);
  const file = openSync(output, "w");
  const child = spawn(command, { shell: true, stdio: ["ignore", file, file], env: { ...process.env, ...env } });
  const [status] = await once(child, "exit");
  closeSync(file);
  const verdict = `${status === 0 ? "ok" : "FAILED"} in ${Math.round((Date.now() - began) / 1000)} s`;
  console.log(`\n== ${name}\n${readFileSync(output, "utf8")}== ${name}: ${verdict}\n`);
  return status === 0;
}
