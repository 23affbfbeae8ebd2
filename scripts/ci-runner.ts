// Runs the steps of CI and of the release check. A failed step does not stop the later ones.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { type PlannedStep, type Stage, selectSteps } from "./ci-steps.js";
import { resultOfCheck, resultOfTests, type Step, type StepResult, summaryOf, verdictOf } from "./ci-summary.js";
import { startPostgres, startRedis } from "./servers.js";

type Env = Record<string, string>;

const scratch = mkdtempSync(join(tmpdir(), "tickless-ci-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const COMMON_ENV: Env = {
  SCRATCH: scratch,
  TEST_DIST_IS_BUILT: "1",
  // Only a step that asks for real servers gets them, whatever the caller's shell has set.
  TEST_POSTGRES_URL: "",
  TEST_REDIS_URL: "",
  WRANGLER_SEND_METRICS: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  VERCEL_TELEMETRY_DISABLED: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
};

/** Runs the steps that the command line names, or else all, then prints the summary and ends the process. */
export async function runStages(allStages: Stage[]): Promise<never> {
  const results: StepResult[] = [];
  try {
    const stages = selectSteps(allStages, process.argv.slice(2));
    const servers = stages.flat().some(needsServers) ? await startServers() : {};
    for (const stage of stages) {
      await twoAtATime(stage, async (step) => {
        results.push(await runStep(step, needsServers(step) ? servers : {}));
      });
    }
  } catch (error) {
    results.push(resultOfCheck({ name: "runner", ok: false, seconds: 0, output: String(error) }));
  }
  console.log(summaryOf(results));
  process.exit(results.some(({ failures }) => failures.length > 0) ? 1 : 0);
}

function needsServers({ needs = [] }: PlannedStep): boolean {
  return needs.includes("servers");
}

/** The servers end with this process. The tests get a role that is no superuser, as on Neon. */
async function startServers(): Promise<Env> {
  const [postgres, redis] = await Promise.all([startPostgres({ fsync: "off" }), startRedis()]);
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query("create role plain login createdb").finally(() => client.end());
  const plainUrl = Object.assign(new URL(postgres.url), { username: "plain" }).href;
  return { TEST_POSTGRES_URL: plainUrl, TEST_REDIS_URL: redis.url };
}

async function twoAtATime(stage: Stage, run: (step: PlannedStep) => Promise<void>): Promise<void> {
  const waiting = [...stage];
  async function work(): Promise<void> {
    for (let step = waiting.shift(); step; step = waiting.shift()) await run(step);
  }
  await Promise.all([work(), work()]);
}

async function runStep(planned: PlannedStep, env: Env): Promise<StepResult> {
  if ("check" in planned) return resultOfCheck(await runCommand(planned.name, planned.check, env));
  const report = join(scratch, `${planned.name}.json`);
  const command = `${planned.tests} --reporter=default --reporter=json --outputFile.json="${report}"`;
  const step = await runCommand(planned.name, command, env);
  return resultOfTests(step, existsSync(report) ? JSON.parse(readFileSync(report, "utf8")) : undefined);
}

/** Prints the output in one piece at the end, so that two steps do not mix theirs. */
async function runCommand(name: string, command: string, env: Env): Promise<Step> {
  console.log(`== ${name}: started`);
  const began = Date.now();
  const log = join(scratch, `${name}.log`);
  const file = openSync(log, "w");
  const child = spawn(command, {
    shell: true,
    stdio: ["ignore", file, file],
    env: { ...process.env, ...COMMON_ENV, ...env },
  });
  const [status] = await once(child, "exit");
  closeSync(file);
  const seconds = Math.round((Date.now() - began) / 1000);
  const step = { name, ok: status === 0, seconds, output: readFileSync(log, "utf8") };
  console.log(`\n== ${name}\n${step.output}${verdictOf(step)}\n`);
  return step;
}
