// Tickless beside always-on schedulers, on real PostgreSQL and redis-server. `npm run bench -- --help` lists the flags.
import { randomBytes } from "node:crypto";
import { cpus, loadavg } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { format, wholeNumberFrom } from "../scripts/rig/numbers.js";
import { bundle } from "../scripts/rig/runtime.js";
import { startPostgres, startRedis } from "../scripts/servers.js";
import { startChild } from "./child.js";
import { preparePeers } from "./contenders/others.js";
import { type Bench, CONTENDERS, type Options } from "./context.js";
import type { Receiver } from "./receiver.js";
import { Report } from "./report.js";
import { coldStartScenario } from "./scenarios/cold-start.js";
import { burstScenario, steadyScenario } from "./scenarios/compare.js";
import { cpuScenario } from "./scenarios/cpu.js";
import { cronScenario } from "./scenarios/cron.js";
import { largeScenario, payloadScenario, storedScenario } from "./scenarios/size.js";
import { fanOutScenario, hangScenario } from "./scenarios/slow.js";

const SCENARIOS = {
  steady: steadyScenario,
  burst: burstScenario,
  cron: cronScenario,
  large: largeScenario,
  payload: payloadScenario,
  "fan-out": fanOutScenario,
  hang: hangScenario,
  "cold-start": coldStartScenario,
  cpu: cpuScenario,
  stored: storedScenario,
};
type ScenarioName = keyof typeof SCENARIOS;

function someOf(known: readonly string[]): (text: string) => string[] {
  return (text) => {
    const names = text.trim().split(/[\s,]+/);
    if (!names.every((name) => known.includes(name)))
      throw new InvalidArgumentError(`Choose from ${known.join(", ")}.`);
    return known.filter((name) => names.includes(name));
  };
}

function share(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number above 0 and up to 1, such as 0.1.");
}

const command: Command = new Command("npm run bench --")
  .option("--scenarios <names>", "separated by commas", someOf(Object.keys(SCENARIOS)), Object.keys(SCENARIOS))
  .option("--contenders <names>", "of steady and burst; the rest are Tickless's", someOf(CONTENDERS), [...CONTENDERS])
  .option("--rounds <number>", "of each measurement", wholeNumberFrom(1), 3)
  .option("--scale <share>", "of the full sizes, to try a scenario out", share, 1)
  .option("--profile <folder>", "save CPU profiles of the Worker, unminified; this slows it")
  .option("--save-unit-costs", "keep the cpu scenario's figures for `npm run bill`")
  .addHelpText(
    "after",
    "\nThe peers need Node 22 or newer. Under an older one, set BENCH_NODE to the path of a newer.",
  );
const options = command.parse().opts<Options & { scenarios: ScenarioName[] }>();
const { scenarios, contenders, rounds, scale } = options;
if (options.saveUnitCosts && (options.profile || !scenarios.includes("cpu"))) {
  command.error("--save-unit-costs needs the cpu scenario, and no --profile, which would inflate the figures.");
}

function findPeerNode(): ReturnType<typeof preparePeers> | undefined {
  const compares = scenarios.includes("steady") || scenarios.includes("burst");
  if (!compares || contenders.every((name) => name === "tickless" || name === "workerd-loop")) return undefined;
  try {
    return preparePeers();
  } catch (error) {
    command.error((error as Error).message);
  }
}

const peerNode = findPeerNode();
const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${format(loadavg()[0] ?? 0, 2)} at the start`;
const [postgres, redis, script, receiver] = await Promise.all([
  startPostgres(),
  startRedis(),
  bundle({ minify: !options.profile }),
  startChild<Receiver>(new URL("receiver.ts", import.meta.url)),
]);
const secret = `whsec_${randomBytes(32).toString("base64")}`;
const report = new Report();
const bench: Bench = {
  options,
  postgres,
  redis,
  script,
  receiver,
  secret,
  report,
  receiverUrl: await receiver.call("listen", secret),
  peerNode: peerNode?.path,
  size: (full) => Math.ceil(full * scale),
};

const servers = [/PostgreSQL [\d.]+/.exec(postgres.log()), /Redis version=[\d.]+/.exec(redis.log())].join(", ");
console.log(`${machine}. ${servers.replace("version=", "")}, Node ${process.version}.`);
if (peerNode) console.log(`The peers, at the versions in bench/peers/package.json, run on Node ${peerNode.version}.`);
console.log(`Neon, Upstash Redis and QStash are stand-ins on loopback. Medians (and ranges) of ${rounds} round(s).`);

for (const name of scenarios) {
  // One scenario that breaks should not cost the figures of the others.
  await SCENARIOS[name](bench).catch((error) => {
    console.error(error);
    report.faults.push(`${name} did not finish: ${error.message}`);
  });
}
report.conclude(scale === 1 ? "Targets" : `Targets, which are meant for the full sizes and not for ${scale} of them`);
report.progress("done");
process.exit(report.faults.length > 0 ? 1 : 0);
