import type { Destination, Job } from "../job.js";

export interface Servers {
  postgresUrl: string;
  redisUrl: string;
}

export type AddJobs = (jobs: Job[]) => Promise<unknown>;
export type StartPeer = (servers: Servers, send: (job: Job) => Promise<void>) => Promise<AddJobs>;

export type PeerMethods = {
  start(options: Servers & Destination & { name: string }): Promise<void>;
  add: AddJobs;
};
