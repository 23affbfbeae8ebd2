import { randomUUID } from "node:crypto";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import type { Job } from "../job.js";
import type { StartPeer } from "./protocol.js";

const JOBS_PER_CALL = 1000;
/** A worker fills its places one round trip at a time, so the places are shared out among several. */
const PLACES_PER_WORKER = 4;
const MAX_WORKERS = 40;

export const start: StartPeer = async ({ storeUrl, inFlight }, send) => {
  const name = randomUUID();
  const connect = (): Redis => new Redis(storeUrl, { maxRetriesPerRequest: null });
  const workers = Math.min(Math.ceil(inFlight / PLACES_PER_WORKER), MAX_WORKERS);
  const starting = Array.from({ length: workers }, () => {
    const options = { connection: connect(), concurrency: Math.floor(inFlight / workers) };
    return new Worker<Job>(name, ({ data }) => send(data), options).on("error", console.error).waitUntilReady();
  });
  await Promise.all(starting);
  const queue = new Queue<Job>(name, { connection: connect(), defaultJobOptions: { removeOnComplete: true } });
  return async (jobs) => {
    while (jobs.length > 0) {
      // A job is due at its timestamp plus its delay, so both come from one reading of the clock.
      const timestamp = Date.now();
      const delayed = (data: Job) => ({ name, data, opts: { timestamp, delay: Math.max(data.due - timestamp, 0) } });
      await queue.addBulk(jobs.splice(0, JOBS_PER_CALL).map(delayed));
    }
  };
};
