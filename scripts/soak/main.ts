// The Worker under load on real servers, while each of the three is killed and restarted. See docs/maintainers/soak.md.

import { randomBytes } from "node:crypto";
import { Command } from "commander";
import { openDeployment } from "../rig/deployment.js";
import { format, wholeNumberFrom } from "../rig/numbers.js";
import { currentRelease } from "../rig/releases.js";
import { startPostgres, startRedis } from "../servers.js";
import { Api } from "./api.js";
import type { Books } from "./books.js";
import { finalHistory } from "./history.js";
import { createOneOffs, createRecurring, createWorkflows, type Run } from "./load.js";
import type { Sample } from "./memory.js";
import { startReceiver } from "./receiver.js";
import { report } from "./report.js";
import { prepareSequences } from "./sequences.js";
import { runtimeVictim, serverVictim, torment } from "./victims.js";
import { prepareWriters, WRITERS_LEAVE_MS } from "./writers.js";

/** Shorter than the default minute, so that the run sees many ticks and recoveries. */
const TICK_SECS = 5;
const SETUP_SECS = 10;
const RECOVERY_MS = 180_000;

const { seconds } = new Command("npm run soak --")
  .option("--seconds <number>", "how long the load lasts", wholeNumberFrom(45), 600)
  .parse()
  .opts<{ seconds: number }>();

const began = Date.now();
const say = (line: string): void => console.log(`${format((Date.now() - began) / 1000).padStart(4)} s  ${line}`);

const books: Books = {
  schedules: new Map(),
  arrivals: [],
  violations: [],
  sequences: { finished: new Set(), faults: [] },
};
const lives: Sample[][] = [];
const secret = `whsec_${randomBytes(32).toString("base64")}`;
const [postgres, redis, release, receiver] = await Promise.all([
  startPostgres({ lc_messages: "C" }),
  startRedis(),
  currentRelease(),
  startReceiver(books, secret),
]);
const complaints: Record<string, number> = {};
const deployment = await openDeployment({
  postgresUrl: postgres.url,
  redisUrl: redis.url,
  release,
  inspect: true,
  env: { TICKLESS_TICK_INTERVAL_SECS: String(TICK_SECS), TICKLESS_HOT_WINDOW_SECS: String(TICK_SECS) },
  onLog({ level, event }) {
    if (level !== "info") complaints[event] = (complaints[event] ?? 0) + 1;
  },
});
const runtime = await runtimeVictim(deployment, lives, 100);
const victims = [runtime, serverVictim("PostgreSQL", postgres, 55), serverVictim("Redis", redis, 40)];

const api = new Api(deployment, books);
await createWorkflows(api, receiver.url, secret);
const startAt = (Math.ceil(Date.now() / 1000) + SETUP_SECS) * 1000;
const run: Run = { api, books, startAt, endAt: startAt + seconds * 1000 };
const write = await prepareWriters(run);
const startSequences = await prepareSequences(run, secret);
await createRecurring(run);

// A platform does not mind a failed tick, and neither does this.
setInterval(() => deployment.tick().catch(() => {}), TICK_SECS * 1000);
setInterval(() => say(`${format(books.arrivals.length)} webhooks`), 30_000);
const killing = { from: startAt, until: run.endAt - WRITERS_LEAVE_MS };
await Promise.all([
  createOneOffs(run),
  write(),
  startSequences(),
  ...victims.map((victim, index) => torment(victim, { ...killing, phase: [0, -0.6, 0.6][index] ?? 0 }, say)),
]);
say("The load has ended. Waiting for leases and retries.");
const history = await finalHistory(postgres.url, RECOVERY_MS);
await runtime.kill();

say(`Kills: ${victims.map(({ name, kills }) => `${name} ${kills}`).join(", ")}.`);
say(`API calls: ${format(api.answered)} answered, ${format(api.unanswered)} not.`);
say(`The Worker's warnings and errors: ${JSON.stringify(complaints)}\n`);
const { peakWakesInFlight } = deployment.counts;
process.exit(report({ seconds, books, history, lives, postgresLog: postgres.log(), peakWakesInFlight }) ? 0 : 1);
