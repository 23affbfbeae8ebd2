import { fork } from "node:child_process";
import { availableParallelism } from "node:os";
import { InvalidArgumentError, Option, program } from "commander";
import { startPostgres } from "../../scripts/servers.js";
import { ARRANGEMENTS } from "./fault-kinds.js";
import type { Report } from "./simulate.js";
import { Totals } from "./totals.js";

const PROGRESS_EVERY_MS = 10_000;
const MAX_VIOLATIONS_SHOWN = 5;
/** Vacuuming would move rows about at times of its own, and a seed would not replay. */
const POSTGRES_SETTINGS = { autovacuum: "off", fsync: "off", synchronous_commit: "off", full_page_writes: "off" };

function count(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

const options = program
  .name("npm run simulate --")
  .description("Runs the scheduler under seeded faults, and checks its promises. See docs/maintainers/simulator.md.")
  .option("--seeds <count>", "how many seeds to run", count, 200)
  .option("--occurrences <count>", "instead, run seeds until so many have been checked", count)
  .option("--from <seed>", "the first of them", count, 1)
  .option("--seed <seeds...>", "replay these, and print their whole traces", (text, all = []) => [...all, count(text)])
  .option("--jobs <count>", "processes to run side by side", count, availableParallelism())
  .addOption(new Option("--wakeups <name>", "what wakes the engine").choices(ARRANGEMENTS).default("qstash"))
  .option("--pglite", "use PGlite, which is slower, instead of starting PostgreSQL")
  .parse()
  .opts();

const wholeTrace = options.seed !== undefined;
const seedCount: number = options.seed?.length ?? (options.occurrences ? Infinity : options.seeds);
const totals = new Totals();
const began = performance.now();
const elapsed = () => `${Math.round((performance.now() - began) / 1000)} s`;
let handedOut = 0;

function show(report: Report) {
  totals.add(report);
  // One trace is enough to start on, and the other seeds can be replayed.
  if (report.trace && (wholeTrace || totals.failedSeeds.length <= 1)) console.log(report.trace);
  if (report.violations.length === 0) return;
  console.log(
    `Seed ${report.seed} failed. Replay: npm run simulate -- --wakeups ${options.wakeups} --seed ${report.seed}${options.pglite ? " --pglite" : ""}`,
  );
  for (const { rule, key, detail } of report.violations.slice(0, MAX_VIOLATIONS_SHOWN)) {
    console.log(`  ${rule}: ${key ? `${key}: ` : ""}${detail}`);
  }
}

/** Each job has a server to itself: another job's transactions would change when dead rows are cleared. */
async function runJob() {
  const server = options.pglite ? null : await startPostgres(POSTGRES_SETTINGS);
  const job = fork(new URL("job.ts", import.meta.url), server ? [server.url] : []);
  let seed: number | undefined;
  job.on("message", (message: Report | "ready") => {
    if (message !== "ready") show(message);
    if (handedOut === seedCount || totals.occurrences >= options.occurrences) return job.disconnect();
    seed = options.seed?.[handedOut] ?? options.from + handedOut;
    handedOut++;
    job.send({ seed, wholeTrace, wakeups: options.wakeups });
  });
  const status = await new Promise((resolve) => job.once("exit", resolve));
  await server?.stop();
  if (status !== 0) throw new Error(`A job ended ${seed ? `during seed ${seed}` : "before its first seed"}.`);
}

// On exit, so that a run which is interrupted still reports what it has done.
process.on("exit", () => {
  console.log(`\n${wholeTrace ? totals.summary : totals.table}\n\nTook ${elapsed()}.`);
  if (totals.failedSeeds.length > 0) console.log(`Failed seeds: ${totals.failedSeeds.sort((a, b) => a - b).join(" ")}`);
});
const progress = setInterval(() => console.error(`After ${elapsed()}, ${totals.summary}`), PROGRESS_EVERY_MS);
await Promise.all(Array.from({ length: Math.min(options.jobs, seedCount) }, runJob));
clearInterval(progress);
process.exitCode = totals.failedSeeds.length > 0 ? 1 : 0;
