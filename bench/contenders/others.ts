import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundle, startRuntime } from "../../scripts/rig/runtime.js";
import { startChild } from "../child.js";
import { type Bench, createDatabase } from "../context.js";
import type { Job } from "../job.js";
import type { Contender } from "../measure.js";
import type { PeerMethods } from "../peers/protocol.js";

const PEERS_FOLDER = new URL("../peers/", import.meta.url);
const LEAD_MS = 500;

/**
 * On whole seconds, a peer that polls every 100 ms would be early or late in its cycle for a whole round, by the luck
 * of when it started. So each later second's jobs are due at another point of that cycle.
 */
function jobsAt(dues: number[]): Job[] {
  const [first = 0] = dues;
  return dues.map((due) => ({ id: randomUUID(), due: due + ((((due - first) / 1000) * 37) % 100) }));
}

/** Finds a Node that the peers run on, and installs them if this is their first run. */
export function preparePeers(): { path: string; version: string } {
  const isNewEnough = (version: string): boolean => Number.parseInt(version.slice(1), 10) >= 22;
  const path = isNewEnough(process.version) ? process.execPath : process.env.BENCH_NODE?.trim();
  const version = path && existsSync(path) ? execFileSync(path, ["--version"], { encoding: "utf8" }).trim() : "";
  if (!path || !isNewEnough(version)) {
    const found = path ? `BENCH_NODE is ${version || "not a file"}` : `this is ${process.version}`;
    throw new Error(
      `The peers need Node 22 or newer, and ${found}. ` +
        "Set BENCH_NODE to the path of such a node, or leave them out with --contenders tickless,workerd-loop.",
    );
  }
  if (!existsSync(new URL("node_modules", PEERS_FOLDER))) {
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: PEERS_FOLDER, stdio: ["ignore", 2, 2] });
  }
  return { path, version };
}

/** A peer, or the bare loop in Node. */
export async function startPeer(bench: Bench, name: string): Promise<Contender> {
  const database = await createDatabase(bench);
  const child = await startChild<PeerMethods>(new URL("main.ts", PEERS_FOLDER), bench.peerNode);
  const servers = { postgresUrl: database.url, redisUrl: bench.redis.url };
  await child.call("start", { name, url: `${bench.receiverUrl}/fast`, secret: bench.secret, ...servers });
  return {
    name,
    pid: child.pid,
    leadMs: LEAD_MS,
    load: async (dues) => void (await child.call("add", jobsAt(dues))),
    close: () => child.close().then(database.drop),
  };
}

export async function startWorkerdLoop({ receiverUrl, secret }: Bench): Promise<Contender> {
  const entry = fileURLToPath(new URL("../workers/bare-loop.ts", import.meta.url));
  const runtime = await startRuntime({ script: await bundle({ entry }), isUnlimited: true });
  let looping = Promise.resolve("");
  return {
    name: "workerd-loop",
    pid: runtime.pid,
    leadMs: LEAD_MS,
    async load(dues: number[]): Promise<void> {
      const body = JSON.stringify({ url: `${receiverUrl}/fast`, secret, jobs: jobsAt(dues) });
      looping = fetch(runtime.url, { method: "POST", body }).then((response) => response.text());
    },
    settle: async () => void (await looping),
    close: runtime.close,
  };
}
