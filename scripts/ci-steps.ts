import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { resultOfCheck, resultOfTests, type Step, type StepResult, verdictOf } from "./ci-summary.js";

type Env = Record<string, string>;

const scratch = mkdtempSync(join(tmpdir(), "tickless-ci-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const results: StepResult[] = [];

/** Runs a shell command that counts as one check. */
export async function check(name: string, command: string, env: Env = {}): Promise<void> {
  results.push(resultOfCheck(await run(name, command, env)));
}

/** Runs a shell command that ends in Vitest's arguments, and counts each of its tests. */
export async function tests(name: string, command: string, env: Env = {}): Promise<void> {
  const file = join(scratch, `${randomUUID()}.json`);
  const step = await run(name, `${command} --reporter=default --reporter=json --outputFile.json="${file}"`, env);
  results.push(resultOfTests(step, existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined));
}

/** Runs the steps two at a time, so give the longest first. */
export async function sideBySide(...steps: (() => Promise<void>)[]): Promise<void> {
  async function work(): Promise<void> {
    for (let step = steps.shift(); step; step = steps.shift()) await step();
  }
  await Promise.all([work(), work()]);
}

/** Prints the output in one piece at the end, so that two steps do not mix theirs. */
async function run(name: string, command: string, env: Env): Promise<Step> {
  console.log(`== ${name}: started`);
  const began = Date.now();
  const log = join(scratch, `${randomUUID()}.log`);
  const file = openSync(log, "w");
  const child = spawn(command, { shell: true, stdio: ["ignore", file, file], env: { ...process.env, ...env } });
  const [status] = await once(child, "exit");
  closeSync(file);
  const seconds = Math.round((Date.now() - began) / 1000);
  const step = { name, ok: status === 0, seconds, output: readFileSync(log, "utf8") };
  console.log(`\n== ${name}\n${step.output}${verdictOf(step)}\n`);
  return step;
}
