import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { Redis } from "ioredis";
import { distantServer } from "../../scripts/rig/distance.js";
import { startRedis } from "../../scripts/servers.js";
import { startChild } from "../child.js";
import { BATCH_SIZE, type Bench, type Conditions, createDatabase } from "../context.js";
import { jobsAt } from "../job.js";
import type { Contender } from "../measure.js";
import type { PeerMethods } from "../peers/protocol.js";

const PEERS_FOLDER = new URL("../peers/", import.meta.url);
const LEAD_MS = 300;
/** The most that Redis allows. BullMQ does not poll, but Redis ends its wait only on one of these beats. */
const FASTEST_REDIS_HZ = 500;

type Store = Pick<Contender, "sql" | "redisPid" | "close"> & { url: string };

/** Finds a Node that the peers run on, and installs them if this is their first run. */
export function preparePeers(): string {
  const isNewEnough = (version: string): boolean => Number.parseInt(version.slice(1), 10) >= 22;
  const path = isNewEnough(process.version) ? process.execPath : process.env.BENCH_NODE?.trim();
  const version = path && existsSync(path) ? execFileSync(path, ["--version"], { encoding: "utf8" }).trim() : "";
  if (!path || !isNewEnough(version)) {
    const found = path ? `BENCH_NODE is ${version || "not a file"}` : `this is ${process.version}`;
    throw new Error(
      `The peers and tickless-node need Node 22 or newer, and ${found}. ` +
        "Set BENCH_NODE to the path of such a node, or leave them out, as with --contenders tickless.",
    );
  }
  if (!existsSync(new URL("node_modules", PEERS_FOLDER))) {
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: PEERS_FOLDER, stdio: ["ignore", 2, 2] });
  }
  console.log(`The peers, at the versions in bench/peers/package.json, and tickless-node run on Node ${version}.`);
  return path;
}

async function openStore(bench: Bench, peer: string, isFastest: boolean): Promise<Store> {
  if (peer !== "bullmq") {
    const { url, client, drop } = await createDatabase(bench);
    return { url, sql: client, close: drop };
  }
  const { url, pid, stop } = await startRedis();
  if (isFastest) {
    const client = new Redis(url);
    await client.config("SET", "hz", FASTEST_REDIS_HZ).finally(() => client.disconnect());
  }
  return { url, redisPid: pid(), close: stop };
}

/** Its store, of whichever kind, is as far away as Tickless's Postgres. */
export async function startPeer(bench: Bench, name: string, { distance, inFlight }: Conditions): Promise<Contender> {
  const peer = name.replace(/-(default|batches)$/, "");
  const isFastest = !name.endsWith("-default");
  const perRequest = name.endsWith("-batches") ? BATCH_SIZE : 1;
  const child = await startChild<PeerMethods>(new URL("main.ts", PEERS_FOLDER), bench.peerNode());
  const store = await openStore(bench, peer, isFastest);
  const distant = distance.postgresMs > 0 ? await distantServer(store.url, distance.postgresMs) : undefined;
  const destination = { url: `${bench.addresses.url}/${name}`, secret: bench.secret };
  await child.call("start", {
    peer,
    storeUrl: (distant ?? store).url,
    inFlight,
    isFastest,
    perRequest,
    ...destination,
  });
  return {
    ...store,
    name,
    pid: child.pid,
    leadMs: LEAD_MS,
    storeRequests: distant?.requests,
    load: async (dues) => void (await child.call("add", jobsAt(dues))),
    async close(): Promise<void> {
      await child.close();
      distant?.close();
      await store.close();
    },
  };
}
