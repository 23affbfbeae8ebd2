import { setTimeout as sleep } from "node:timers/promises";
import { type Deployment, type DeploymentOptions, openDeployment } from "../../scripts/rig/deployment.js";
import type { Runtime } from "../../scripts/rig/runtime.js";
import type { Counts } from "../../scripts/rig/stand-ins.js";
import { iso } from "../../src/core/time.js";
import { createScheduler } from "../../src/scheduler.js";
import { type Bench, createDatabase, type Database } from "../context.js";
import type { Contender } from "../measure.js";

/** Each drain has five webhooks in flight, so nine stay within the 48 of the other contenders. */
export const WITHIN_48 = { TICKLESS_MAX_DRAINS: "9" };

/** A wake comes two seconds before its slot. */
const LEAD_MS = 2200;
const TICK_MS = 60_000;

export interface Tickless extends Contender {
  counts: Counts;
  deployment: Deployment;
  runtime: Runtime;
  sql: Database["client"];
  /** Creates schedules through the API, and gives their ids. */
  create(schedules: object[]): Promise<number[]>;
}

export type TicklessOptions = Pick<DeploymentOptions, "env" | "databaseDelayMs" | "inspect">;

/** The bundle in workerd, on a database of its own, with a workflow for each of the receiver's paths. */
export async function startTickless(bench: Bench, options: TicklessOptions = {}): Promise<Tickless> {
  const { script, secret, receiverUrl, report } = bench;
  const database = await createDatabase(bench);
  let isClosing = false;
  const deployment = await openDeployment({
    postgresUrl: database.url,
    redisUrl: bench.redis.url,
    script,
    env: WITHIN_48,
    inspect: Boolean(bench.options.profile),
    onLog(entry) {
      if (entry.level !== "info" && entry.workflow_id !== "hang" && !isClosing) report.progress(JSON.stringify(entry));
    },
    ...options,
  });
  const { counts, env } = deployment;
  const runtime = await deployment.startRuntime();
  const ticks = setInterval(
    () => deployment.tick().catch((error) => isClosing || report.progress(`${error}`)),
    TICK_MS,
  );

  // The API runs here. In the Worker, loading would fill the heap and the calendar's caches before they are measured.
  const scheduler = createScheduler({ env, host: "cloudflare" });
  async function call<Answer>(method: string, path: string, body: object): Promise<Answer> {
    const response = await scheduler.fetch(deployment.request(method, path, body));
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
  async function create(all: object[]): Promise<number[]> {
    const ids: number[] = [];
    for (let start = 0; start < all.length; start += 1000) {
      const schedules = all.slice(start, start + 1000).map((fields) => ({ workflow_id: "fast", ...fields }));
      const answer = await call<{ schedules: { id: number }[] }>("POST", "/schedules/batch", { schedules });
      ids.push(...answer.schedules.map(({ id }) => id));
    }
    return ids;
  }
  for (const id of ["fast", "slow", "hang"])
    await call("PUT", `/workflows/${id}`, { url: `${receiverUrl}/${id}`, secret });

  return {
    name: "tickless",
    pid: runtime.pid,
    leadMs: LEAD_MS,
    counts,
    deployment,
    runtime,
    sql: database.client,
    create,
    load: async (dues) => void (await create(dues.map((due) => ({ run_at: iso(due) })))),
    clear: async () => void (await database.client.query("truncate tickless.schedules cascade")),
    async settle(): Promise<void> {
      const running = "select from tickless.executions where status = 'running' limit 1";
      while (counts.wakesInFlight > 0 || (await database.client.query(running)).rowCount) await sleep(50);
    },
    async close(): Promise<void> {
      isClosing = true;
      clearInterval(ticks);
      await runtime.close();
      await deployment.close();
      await database.drop();
    },
  };
}
