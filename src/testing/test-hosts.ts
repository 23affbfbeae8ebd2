import { TEST_HOST, type TestHost } from "../sdk/test-host.js";
import { cryptoJobs } from "./crypto-jobs.js";
import { context, type Platform } from "./invocations.js";

const open = new Map<Platform, TestHost>();

/** A run reaches the scheduler that started it, and the test itself the newest. */
function current(): TestHost | undefined {
  const store = context.getStore();
  return (store && open.get(store.platform)) ?? [...open.values()].at(-1);
}

/** Sends the SDK's calls to this host, until the returned function is called. */
export function registerTestHost(platform: Platform, host: TestHost): () => void {
  open.set(platform, host);
  Reflect.set(globalThis, TEST_HOST, current);
  cryptoJobs.enable();
  return () => {
    open.delete(platform);
    if (open.size > 0) return;
    Reflect.deleteProperty(globalThis, TEST_HOST);
    cryptoJobs.disable();
  };
}
