import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PgBoss } from "pg-boss";
import type { Job } from "../job.js";
import { FASTEST_POLL_MS, type StartPeer } from "./protocol.js";

const QUEUE = "webhooks";
/** One worker may poll no more often than this, so at its fastest it has many, started one after another. */
const LEAST_POLL_MS = 500;

export const start: StartPeer = async ({ storeUrl, inFlight, isFastest, perRequest }, send) => {
  const boss = new PgBoss({ connectionString: storeUrl, schedule: false, max: 25 });
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE);
  const limit = pLimit(inFlight);
  const polling = isFastest ? { pollingIntervalSeconds: LEAST_POLL_MS / 1000 } : {};
  const options = { batchSize: Math.max(250, 10 * perRequest), burstWhenBatchFull: true, ...polling };
  async function sendAll(jobs: { data: Job }[]): Promise<void> {
    const requests: Job[][] = [];
    for (let first = 0; first < jobs.length; first += perRequest) {
      requests.push(jobs.slice(first, first + perRequest).map(({ data }) => data));
    }
    await limit.map(requests, (request) => send(...request));
  }
  const workers = Array.from({ length: isFastest ? LEAST_POLL_MS / FASTEST_POLL_MS : 1 }, async (_, index) => {
    await sleep(index * FASTEST_POLL_MS);
    await boss.work<Job>(QUEUE, options, sendAll);
  });
  await Promise.all(workers);
  return async (jobs) => {
    const rows = jobs.map((data) => ({ data, startAfter: new Date(data.due) }));
    await boss.insert(QUEUE, rows);
  };
};
