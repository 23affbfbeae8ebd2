import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PgBoss } from "pg-boss";
import { IN_FLIGHT, type Job } from "../job.js";
import type { StartPeer } from "./protocol.js";

const QUEUE = "webhooks";
/** It polls at most every 500 ms, so five workers, started 100 ms apart, poll as often as the other peers. */
const WORKERS = 5;

export const start: StartPeer = async ({ postgresUrl }, send) => {
  const boss = new PgBoss({ connectionString: postgresUrl, schedule: false });
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE);
  const limit = pLimit(IN_FLIGHT);
  const options = { batchSize: 250, pollingIntervalSeconds: 0.5, burstWhenBatchFull: true };
  for (let started = 0; started < WORKERS; started++) {
    await boss.work<Job>(QUEUE, options, async (jobs) => void (await limit.map(jobs, ({ data }) => send(data))));
    await sleep(500 / WORKERS);
  }
  return async (jobs) => {
    const rows = jobs.map((data) => ({ data, startAfter: new Date(data.due) }));
    await boss.insert(QUEUE, rows);
  };
};
