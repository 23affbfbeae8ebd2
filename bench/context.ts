import pg from "pg";
import { type Distance, NO_DISTANCE } from "../scripts/rig/distance.js";
import type { Release } from "../scripts/rig/releases.js";
import type { TestServer } from "../scripts/servers.js";
import type { Child } from "./child.js";
import type { Addresses, Receiver } from "./receiver.js";
import type { Report } from "./report.js";

/** At their fastest. */
export const PEERS = ["pg-boss", "graphile-worker", "bullmq"] as const;
/** At the polling that they come with. */
export const DEFAULT_PEERS = ["pg-boss-default", "graphile-worker-default", "bullmq-default"] as const;
export const TICKLESS_KINDS = [
  "tickless",
  "tickless-alarm",
  "tickless-batches",
  "tickless-no-senders",
  "tickless-node",
  "release-2",
] as const;
/** `tickless start`. It has none of the stand-ins that the other kinds are measured through. */
export const TIMER = "tickless-timer";
export const CONTENDERS = [
  ...TICKLESS_KINDS,
  TIMER,
  ...PEERS,
  ...DEFAULT_PEERS,
  "pg-boss-batches",
  "workerd-loop",
] as const;
/** How many executions one request carries, for the contenders whose names end in `-batches`. */
export const BATCH_SIZE = 100;
export type TicklessKind = (typeof TICKLESS_KINDS)[number];
export type ContenderName = (typeof CONTENDERS)[number];

export interface Options {
  /** In place of each scenario's own. */
  contenders?: ContenderName[];
  rounds?: number;
  scale: number;
  /** A folder. */
  profile?: string;
  saveUnitCosts?: boolean;
}

/** What all contenders of a comparison have in common. */
export interface Conditions {
  distance: Distance;
  /** The most requests in flight. */
  inFlight: number;
}

/** With an instant consumer, more in flight gains nobody anything. */
export const ON_LOOPBACK: Conditions = { distance: NO_DISTANCE, inFlight: 48 };
/** Tickless's own ceiling for a workflow without limits. */
export const DEFAULT_IN_FLIGHT = 1000;

/** What every scenario works with. */
export interface Bench {
  options: Options;
  postgres: TestServer;
  redis: TestServer;
  receiver: Child<Receiver>;
  addresses: Addresses;
  secret: string;
  release: Release;
  /** These two are prepared on first use. */
  previousRelease(): Promise<Release>;
  peerNode(): string;
  report: Report;
  /** A size from the full benchmark, scaled. */
  size(full: number): number;
}

export interface Database {
  url: string;
  client: pg.Client;
  drop(): Promise<void>;
}

let databases = 0;

export async function createDatabase({ postgres }: Bench): Promise<Database> {
  async function administer(statement: string): Promise<void> {
    const server = new pg.Client(postgres.url);
    await server.connect();
    await server.query(statement).finally(() => server.end());
  }
  const name = `bench_${++databases}`;
  await administer(`create database ${name}`);
  const url = new URL(name, postgres.url).href;
  const client = new pg.Client(url);
  await client.connect();
  return { url, client, drop: () => client.end().then(() => administer(`drop database ${name} with (force)`)) };
}
