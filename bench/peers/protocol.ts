import type { Destination, Job } from "../job.js";

/** A peer at its fastest asks its store this often. From any real distance, an answer takes as long. */
export const FASTEST_POLL_MS = 20;

export interface PeerOptions {
  storeUrl: string;
  inFlight: number;
  /** Otherwise it polls as it does by default. */
  isFastest: boolean;
  /** How many jobs one request carries. Only pg-boss hands its workers more than one at a time. */
  perRequest: number;
}

export type AddJobs = (jobs: Job[]) => Promise<unknown>;
export type StartPeer = (options: PeerOptions, send: (...jobs: Job[]) => Promise<void>) => Promise<AddJobs>;

export type PeerMethods = {
  start(options: PeerOptions & Destination & { peer: string }): Promise<void>;
  add: AddJobs;
};
