import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Deployment, openDeployment } from "../../scripts/rig/deployment.js";
import type { Inspector } from "../../scripts/rig/inspector.js";
import { compileForNode } from "../../scripts/rig/releases.js";
import type { Counts } from "../../scripts/rig/stand-ins.js";
import { BUDGETS } from "../../src/engine/budget.js";
import type { LogEntry } from "../../src/engine/log.js";
import type { Env } from "../../src/local/variables.js";
import { startChild } from "../child.js";
import { BATCH_SIZE, type Bench, type Conditions, createDatabase, type TicklessKind } from "../context.js";
import type { Contender } from "../measure.js";
import { isSuspended } from "../rounds.js";
import { type Api, openApi } from "./api.js";
import type { NodeHost } from "./node-host.js";

/** A wake comes two seconds before its slot. */
const LEAD_MS = 2200;
const TICK_MS = 60_000;

export interface Tickless extends Contender, Api {
  counts: Counts;
  deployment: Deployment;
  inspector?: Inspector;
  sql: Api["sql"];
}

type Host = Pick<Tickless, "pid" | "inspector" | "close"> & { tick(): Promise<unknown> };

/** Tickless keeps its default ceiling, which counts claimed requests too. The receiver checks how many are in flight. */
function settingsFor(kind: TicklessKind, { inFlight }: Conditions): Env {
  // Release 2 had no sender objects. It got past a Worker's six connections by calling itself.
  if (kind === "release-2") return { TICKLESS_RELAY: "on" };
  if (kind !== "tickless-node") return {};
  return { TICKLESS_MAX_DRAINS: String(Math.floor(inFlight / BUDGETS.vercel.paid.width)) };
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
  inspect = Boolean(bench.options.profile) && kind !== "release-2",
): Promise<Tickless> {
  const { report } = bench;
  const database = await createDatabase(bench);
  const release = kind === "release-2" ? await bench.previousRelease() : bench.release;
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
    acceptsUntypedBatches: kind === "release-2",
    usesAlarm: kind === "tickless-alarm",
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
  // With the alarm it cannot, because only the Worker has the clock's binding.
  const scheduler = kind === "tickless-alarm" ? { fetch } : release.open(env);
  const api = await openApi(bench, kind, database.client, (...request) =>
    scheduler.fetch(deployment.request(...request)),
  );
  if (kind === "tickless-batches") await api.putWorkflow("job", { batch: { size: BATCH_SIZE } });

  return {
    name: kind,
    pid: host.pid,
    inspector: host.inspector,
    leadMs: LEAD_MS,
    counts,
    deployment,
    ...api,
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
