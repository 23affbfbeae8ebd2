import { createHook } from "node:async_hooks";
import { context } from "./invocations.js";
import { holdTime } from "./real-work.js";

// Node's names for the thread-pool jobs behind `crypto.subtle`.
const JOB_TYPES = new Set(["SIGNREQUEST", "HASHREQUEST", "CIPHERREQUEST", "DERIVEBITSREQUEST"]);

const running = new Map<number, () => void>();

/**
 * While enabled, keeps virtual time still as the engine signs or decrypts. Otherwise a timeout could pass in the
 * microseconds that this takes. A consumer's jobs are left out: one of `node:crypto` may end without a callback.
 */
export const cryptoJobs = createHook({
  init(id, type) {
    if (!JOB_TYPES.has(type)) return;
    const invocation = context.getStore()?.invocation;
    if (invocation && invocation.kind !== "consumer") void holdTime(new Promise<void>((end) => running.set(id, end)));
  },
  before(id) {
    running.get(id)?.();
    running.delete(id);
  },
});
