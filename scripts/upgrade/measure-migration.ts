// Migrates a large database under a running release 2, and reports how late that made its fires.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { listenForRequests } from "../../src/local/loopback.js";
import type { LocalStack } from "../../src/local/stack.js";
import { nameOfFunctionSet } from "../../src/store/function-set.js";
import { SEEDED, seedLargeDeployment } from "../measure-queries/seed.js";
import { startPostgres, startRedis } from "../servers.js";
import { RELEASE_2 } from "./old-releases.js";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const MAX_LATE_MS = 5000;
const QUIET_MS = 10_000;
const CRONS = 5;

const { values } = parseArgs({ options: { schedules: { type: "string" }, executions: { type: "string" } } });
const size = {
  schedules: Number(values.schedules ?? SEEDED.schedules),
  executions: Number(values.executions ?? SEEDED.executions),
};
if (!Object.values(size).every((count) => Number.isInteger(count) && count > 0)) {
  throw new Error("--schedules and --executions take whole numbers from 1 up.");
}

await RELEASE_2.build();
const release2 = await RELEASE_2.load<typeof import("../../stack/worker-runtime.js")>("local/stack.js");
const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
const stack = await release2.startLocalStack({ env: { LOCAL_POSTGRES_URL: postgres.url, LOCAL_REDIS_URL: redis.url } });
console.log(`Writing ${size.schedules} schedules and ${size.executions} executions in release 2's schema.`);
await seedLargeDeployment(postgres.url, { ...size, functionSet: nameOfFunctionSet(RELEASE_2.number) });

/** The times at which each occurrence arrived, by schedule and second. */
const arrivals = new Map<string, number[]>();
const receiver = await listenForRequests();
receiver.serve(async (request) => {
  const at = Date.now();
  const { data } = await request.json();
  const name = `${data.schedule_id}@${Date.parse(data.scheduled_for)}`;
  arrivals.set(name, [...(arrivals.get(name) ?? []), at]);
  return new Response();
});

const owed: { id: number; dueAt: number }[] = [];
const writesMs: number[] = [];
async function create({ url, apiKey }: LocalStack, timing: object): Promise<{ id: number; dueAt: number }> {
  const began = Date.now();
  const body = JSON.stringify({ url: receiver.url, timezone: "UTC", ...timing });
  const headers = { authorization: `Bearer ${apiKey}` };
  const response = await fetch(`${url}/schedules`, { method: "POST", headers, body });
  const answer = await response.json();
  if (!response.ok) throw new Error(`Release 2 refused a create: ${answer.detail}`);
  writesMs.push(Date.now() - began);
  return { id: answer.id, dueAt: Date.parse(answer.next_run_at) };
}

const crons = [];
for (let index = 0; index < CRONS; index++) crons.push(await create(stack, { cron: "*/2 * * * * *" }));
let isWriting = true;
const writing = (async (): Promise<void> => {
  for (; isWriting; await sleep(200)) owed.push(await create(stack, { run_at: "2s" }));
})();

await sleep(QUIET_MS);
const began = Date.now();
const { stdout } = await promisify(execFile)(process.execPath, [CLI, "migrate"], { env: stack.env });
const ended = Date.now();
await sleep(QUIET_MS);
isWriting = false;
await writing;
for (const { id, dueAt } of crons) {
  for (let at = dueAt; at < ended + QUIET_MS; at += 2000) owed.push({ id, dueAt: at });
}
await sleep(2 * MAX_LATE_MS);
await Promise.all([stack.close(), receiver.close()]);
await Promise.all([postgres.stop(), redis.stop()]);

const fires = owed.map(({ id, dueAt }) => ({ dueAt, times: arrivals.get(`${id}@${dueAt}`) ?? [] }));
const worstOf = (some: typeof fires): number =>
  Math.max(0, ...some.map(({ dueAt, times }) => (times[0] ?? Number.POSITIVE_INFINITY) - dueAt));
const lost = fires.filter(({ times }) => times.length === 0).length;
const doubled = fires.filter(({ times }) => times.length > 1).length;
console.log(`${stdout.trim()}
The migration took ${((ended - began) / 1000).toFixed(1)} s. Of ${fires.length} fires, ${lost} never came and ${doubled} came twice.
Worst lateness before it: ${worstOf(fires.filter(({ dueAt }) => dueAt < began))} ms
Worst lateness from its start: ${worstOf(fires.filter(({ dueAt }) => dueAt >= began))} ms (at most ${MAX_LATE_MS} passes)
Slowest of ${writesMs.length} creates: ${Math.max(...writesMs)} ms`);
process.exit(doubled > 0 || worstOf(fires) > MAX_LATE_MS ? 1 : 0);
