import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PgBoss } from "pg-boss";
import type { Job } from "../job.js";
import { FASTEST_POLL_MS, type StartPeer } from "./protocol.js";

const QUEUE = "webhooks";
/** One worker may poll no more often than this, so at its fastest it has many, started one after another. */
const LEAST_POLL_MS = 500;

export const start: StartPeer = async ({ storeUrl, inFlight, isFastest }, send) => {
  const boss = new PgBoss({ connectionString: storeUrl, schedule: false, max: 25 });
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE);
  const limit = pLimit(inFlight);
  const polling = isFastest ? { pollingIntervalSeconds: LEAST_POLL_MS / 1000 } : {};
  const options = { batchSize: 250, burstWhenBatchFull: true, ...polling };
  const workers = Array.from({ length: isFastest ? LEAST_POLL_MS / FASTEST_POLL_MS : 1 }, async (_, index) => {
    await sleep(index * FASTEST_POLL_MS);
    await boss.work<Job>(QUEUE, options, async (jobs) => void (await limit.map(jobs, ({ data }) => send(data))));
  });
  await Promise.all(workers);
  return async (jobs) => {
    const rows = jobs.map((data) => ({ data, startAfter: new Date(data.due) }));
    await boss.insert(QUEUE, rows);
  };
};
