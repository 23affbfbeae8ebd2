// Tickless beside always-on schedulers, on real PostgreSQL and redis-server. `npm run bench -- --help` lists the flags.

import { randomBytes } from "node:crypto";
import { cpus, loadavg } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { format, wholeNumberFrom } from "../scripts/rig/numbers.js";
import { currentRelease, previousRelease } from "../scripts/rig/releases.js";
import { startPostgres, startRedis } from "../scripts/servers.js";
import { startChild } from "./child.js";
import { preparePeers } from "./contenders/peers.js";
import { type Bench, CONTENDERS, type Options } from "./context.js";
import type { Receiver } from "./receiver.js";
import { Report } from "./report.js";
import { burstScenario } from "./scenarios/burst.js";
import { calendarsScenario } from "./scenarios/calendars.js";
import { coldStartScenario } from "./scenarios/cold-start.js";
import { cpuScenario } from "./scenarios/cpu.js";
import { growthScenario } from "./scenarios/growth.js";
import { inboxScenario } from "./scenarios/inbox.js";
import { capScenario, claimScenario, hangScenario } from "./scenarios/neighbours.js";
import { backlogScenario, punctualScenario, slowScenario } from "./scenarios/network.js";
import { sequencesScenario } from "./scenarios/sequences.js";
import { heapScenario, storedScenario } from "./scenarios/size.js";
import { steadyScenario } from "./scenarios/steady.js";
import { callbacksScenario, writersScenario } from "./scenarios/tenants.js";

/** These compare Tickless with its peers and its last release, and give the bills their unit costs. */
const MAIN = {
  punctual: punctualScenario,
  slow: slowScenario,
  backlog: backlogScenario,
  steady: steadyScenario,
  burst: burstScenario,
  growth: growthScenario,
  cap: capScenario,
  callbacks: callbacksScenario,
  cpu: cpuScenario,
};
const EXTRA = {
  claim: claimScenario,
  hang: hangScenario,
  writers: writersScenario,
  inbox: inboxScenario,
  sequences: sequencesScenario,
  calendars: calendarsScenario,
  "cold-start": coldStartScenario,
  heap: heapScenario,
  stored: storedScenario,
};
const SCENARIOS = { ...MAIN, ...EXTRA };
const WITH_PEERS = ["backlog", "steady", "burst"];
type ScenarioName = keyof typeof SCENARIOS;

const GROUPS = { main: Object.keys(MAIN), extra: Object.keys(EXTRA) };

function someOf(known: readonly string[], groups: Record<string, string[]> = {}): (text: string) => string[] {
  return (text) => {
    const names = text
      .trim()
      .split(/[\s,]+/)
      .flatMap((name) => groups[name] ?? name);
    if (!names.every((name) => known.includes(name)))
      throw new InvalidArgumentError(`Choose from ${[...known, ...Object.keys(groups)].join(", ")}.`);
    return known.filter((name) => names.includes(name));
  };
}

function share(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number above 0 and up to 1, such as 0.1.");
}

const command: Command = new Command("npm run bench --")
  .option(
    "--scenarios <names>",
    `separated by commas; "main" is the default ones, and "extra" is ${GROUPS.extra.join(", ")}`,
    someOf(Object.keys(SCENARIOS), GROUPS),
    GROUPS.main,
  )
  .option("--contenders <names>", `in place of a scenario's usual ones: ${CONTENDERS.join(", ")}`, someOf(CONTENDERS))
  .option("--rounds <number>", "in place of a scenario's usual one or two", wholeNumberFrom(1))
  .option("--scale <share>", "of the full sizes, to try a scenario out", share, 1)
  .option("--profile <folder>", "save CPU profiles of the Worker, unminified, and of tickless start; this slows them")
  .option("--save-unit-costs", "keep the cpu scenario's figures for `npm run bill`")
  .addHelpText(
    "after",
    "\nThe peers need Node 22 or newer. Under an older one, set BENCH_NODE to the path of a newer.",
  );
const options = command.parse().opts<Options & { scenarios: ScenarioName[] }>();
const { scenarios, contenders, scale } = options;
if (options.saveUnitCosts && (options.profile || !scenarios.includes("cpu"))) {
  command.error("--save-unit-costs needs the cpu scenario, and no --profile, which would inflate the figures.");
}

function onFirstUse<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

const peerNode = onFirstUse(preparePeers);
// Better to hear of a missing Node now than minutes into the run.
if (!contenders && scenarios.some((name) => WITH_PEERS.includes(name))) {
  try {
    peerNode();
  } catch (error) {
    command.error((error as Error).message);
  }
}

const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${format(loadavg()[0] ?? 0, 2)} at the start`;
const [postgres, redis, release, receiver] = await Promise.all([
  startPostgres({ autovacuum: "off" }),
  startRedis(),
  currentRelease(!options.profile),
  startChild<Receiver>(new URL("receiver.ts", import.meta.url)),
]);
const secret = `whsec_${randomBytes(32).toString("base64")}`;
const report = new Report();
const bench: Bench = {
  options,
  postgres,
  redis,
  release,
  previousRelease: onFirstUse(previousRelease),
  peerNode,
  receiver,
  secret,
  report,
  addresses: await receiver.call("listen", secret),
  size: (full) => Math.ceil(full * scale),
};

const servers = [/PostgreSQL [\d.]+/.exec(postgres.log()), /Redis version=[\d.]+/.exec(redis.log())].join(", ");
console.log(`${machine}. ${servers.replace("version=", "")}, Node ${process.version}.`);
console.log("Neon, Upstash Redis and QStash are stand-ins. Where a row has several rounds: their median, and range.");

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
