import pg from "pg";
import type { TestServer } from "../scripts/servers.js";
import type { Child } from "./child.js";
import type { Receiver } from "./receiver.js";
import type { Report } from "./report.js";

export const PEERS = ["pg-boss", "graphile-worker", "bullmq"] as const;
export const CONTENDERS = ["tickless", ...PEERS, "node-loop", "workerd-loop"] as const;
export type ContenderName = (typeof CONTENDERS)[number];

export interface Options {
  contenders: ContenderName[];
  rounds: number;
  scale: number;
  /** A folder. */
  profile?: string;
  saveUnitCosts?: boolean;
}

/** What every scenario works with. */
export interface Bench {
  options: Options;
  postgres: TestServer;
  redis: TestServer;
  receiver: Child<Receiver>;
  receiverUrl: string;
  secret: string;
  /** The Worker's bundle. */
  script: string;
  /** The Node that runs the peers, if any was chosen. */
  peerNode?: string;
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
