import { randomUUID } from "node:crypto";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { IN_FLIGHT, type Job } from "../job.js";
import type { StartPeer } from "./protocol.js";

const JOBS_PER_CALL = 1000;

export const start: StartPeer = async ({ redisUrl }, send) => {
  const name = randomUUID();
  const connect = (): Redis => new Redis(redisUrl, { maxRetriesPerRequest: null });
  const worker = new Worker<Job>(name, ({ data }) => send(data), { connection: connect(), concurrency: IN_FLIGHT });
  worker.on("error", console.error);
  await worker.waitUntilReady();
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
