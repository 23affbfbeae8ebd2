import { Logger, makeWorkerUtils, run } from "graphile-worker";
import type { Job } from "../job.js";
import { FASTEST_POLL_MS, type StartPeer } from "./protocol.js";

export const start: StartPeer = async ({ storeUrl: connectionString, inFlight, isFastest }, send) => {
  // It would otherwise print a line for every job.
  const logger = new Logger(() => (level, message) => level === "error" && console.error(message));
  // The pool and the batching are those of worker.graphile.org/docs/performance.
  const worker = {
    connectionString,
    logger,
    concurrentJobs: inFlight,
    maxPoolSize: 25,
    ...(isFastest && { pollInterval: FASTEST_POLL_MS }),
    localQueue: { size: Math.max(500, inFlight + 1) },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  };
  await run({ preset: { worker }, parsedCronItems: [], taskList: { webhook: (job) => send(job as Job) } });
  const utils = await makeWorkerUtils({ connectionString, logger });
  return async (jobs) => {
    await utils.addJobs(jobs.map((payload) => ({ identifier: "webhook", payload, runAt: new Date(payload.due) })));
  };
};
