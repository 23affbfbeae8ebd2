/**
 * On Cloudflare each request makes its own Mastra instance and storage, but workflows and memories are shared, and use
 * the instance that was made last. A request that touches another's connection hangs, and fires often come together.
 * So there, whichever instance is asked, the stores are those of the request that asks.
 */
import { viewOf } from "./intercept.js";
import type { MastraStorage } from "./types.js";

export const IS_WORKER = globalThis.navigator?.userAgent === "Cloudflare-Workers";

// Not an import, which a bundle for another host might not resolve. Mastra needs this module on Workers itself.
const hooks = IS_WORKER ? globalThis.process?.getBuiltinModule?.("node:async_hooks") : undefined;
const ofRequest = hooks && new hooks.AsyncLocalStorage<MastraStorage | undefined>();

export function withRequestStorage<Result>(storage: MastraStorage | undefined, handle: () => Result): Result {
  return ofRequest ? ofRequest.run(storage, handle) : handle();
}

export function followingRequests(storage: MastraStorage): MastraStorage {
  if (!ofRequest) return storage;
  const getStore = (name: "schedules"): unknown => (ofRequest.getStore() ?? storage).getStore(name);
  return viewOf(storage, { getStore: getStore as MastraStorage["getStore"] });
}
