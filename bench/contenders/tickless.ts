import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Deployment, openDeployment } from "../../scripts/rig/deployment.js";
import { compileForNode } from "../../scripts/rig/releases.js";
import type { Counts } from "../../scripts/rig/stand-ins.js";
import { iso } from "../../src/core/time.js";
import { BUDGETS } from "../../src/engine/budget.js";
import type { LogEntry } from "../../src/engine/log.js";
import type { Env } from "../../src/local/variables.js";
import { startChild } from "../child.js";
import { type Bench, type Conditions, createDatabase, type Database, type TicklessKind } from "../context.js";
import type { Contender } from "../measure.js";
import { isSuspended } from "../rounds.js";
import type { NodeHost } from "./node-host.js";

/** A wake comes two seconds before its slot. */
const LEAD_MS = 2200;
const TICK_MS = 60_000;
const BATCH = 1000;

export interface Tickless extends Contender {
  counts: Counts;
  deployment: Deployment;
  sql: Database["client"];
  /** Changes the workflow `job`, which schedules have by default, or makes another. */
  putWorkflow(id: string, fields: object): Promise<unknown>;
  call<Answer>(method: string, path: string, body: object): Promise<Answer>;
  /** Creates schedules through the API, and gives their ids. */
  create(schedules: object[]): Promise<number[]>;
}

type Host = Pick<Tickless, "pid" | "inspector" | "close"> & { tick(): Promise<unknown> };

/** Tickless keeps its default ceiling, which counts claimed requests too. The receiver checks how many are in flight. */
function settingsFor(kind: TicklessKind, { inFlight }: Conditions): Env {
  const drainsOf = (width: number): Env => ({
    TICKLESS_MAX_DRAINS: String(Math.min(Math.floor(inFlight / width), 70)),
  });
  if (kind === "release-1") return drainsOf(5);
  if (kind === "tickless-node") return drainsOf(BUDGETS.vercel.paid.width);
  return {};
}

async function startNodeHost(bench: Bench, { env }: Deployment): Promise<Host> {
  const file = await compileForNode(fileURLToPath(new URL("node-host.ts", import.meta.url)));
  const child = await startChild<NodeHost>(file, bench.peerNode());
  await child.call("start", env);
  return { ...child, tick: () => child.call("tick") };
}

/** On a database of its own. `inspect` is for reading the Worker's heap. */
export async function startTickless(
  bench: Bench,
  kind: TicklessKind,
  conditions: Conditions,
  inspect = Boolean(bench.options.profile) && kind !== "release-1",
): Promise<Tickless> {
  const { secret, addresses, report } = bench;
  const database = await createDatabase(bench);
  const release = kind === "release-1" ? await bench.firstRelease() : bench.release;
  let isClosing = false;
  const onLog = (entry: LogEntry): void => {
    if (entry.level !== "info" && entry.workflow_id !== "hang" && !isClosing) report.progress(JSON.stringify(entry));
  };
  const deployment = await openDeployment({
    postgresUrl: database.url,
    redisUrl: bench.redis.url,
    distance: conditions.distance,
    release: kind === "tickless-no-senders" ? { ...release, objects: [] } : release,
    env: settingsFor(kind, conditions),
    inspect,
    onLog,
  });
  const { counts, env, tick } = deployment;
  const host: Host =
    kind === "tickless-node" ? await startNodeHost(bench, deployment) : { ...(await deployment.startRuntime()), tick };
  const ticks = setInterval(() => {
    if (!isSuspended(host.pid)) host.tick().catch((error) => isClosing || report.progress(`${error}`));
  }, TICK_MS);

  // The API runs here. In the host, loading would fill the heap and the calendar's caches before they are measured.
  const scheduler = release.open(env);
  async function call<Answer>(method: string, path: string, body: object): Promise<Answer> {
    const response = await scheduler.fetch(deployment.request(method, path, body));
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
  async function create(all: object[]): Promise<number[]> {
    const ids: number[] = [];
    for (let start = 0; start < all.length; start += BATCH) {
      const schedules = all.slice(start, start + BATCH).map((fields) => ({ workflow_id: "job", ...fields }));
      const answer = await call<{ schedules: { id: number }[] }>("POST", "/schedules/batch", { schedules });
      ids.push(...answer.schedules.map(({ id }) => id));
    }
    return ids;
  }
  const putWorkflow = (id: string, fields: object): Promise<unknown> =>
    call("PUT", `/workflows/${id}`, { url: `${addresses.url}/${kind}`, secret, ...fields });
  await putWorkflow("job", {});

  return {
    name: kind,
    pid: host.pid,
    inspector: host.inspector,
    leadMs: LEAD_MS,
    counts,
    deployment,
    sql: database.client,
    putWorkflow,
    call,
    create,
    load: async (dues) => void (await create(dues.map((due) => ({ run_at: iso(due) })))),
    async settle(): Promise<void> {
      const running = "select from tickless.executions where status = 'running' limit 1";
      while (counts.wakesInFlight > 0 || (await database.client.query(running)).rowCount) await sleep(50);
    },
    async close(): Promise<void> {
      isClosing = true;
      clearInterval(ticks);
      await host.close();
      await deployment.close();
      await database.drop();
    },
  };
}
