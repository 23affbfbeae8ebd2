import { COMPATIBILITY } from "./compatibility.js";

const ENTRY = `import { limitConnections } from "./connection-limit.js";
import worker from "./worker.js";
export default limitConnections(worker);`;

type LimitedWorker = typeof COMPATIBILITY & { modules: { type: "ESModule"; path: string; contents: string }[] };

/** Miniflare's options for a bundle under Cloudflare's six connections. `limiter` is connection-limit.ts, compiled. */
export function limitedWorker(bundle: string, limiter: string): LimitedWorker {
  const files = { "entry.js": ENTRY, "connection-limit.js": limiter, "worker.js": bundle };
  return {
    compatibilityDate: COMPATIBILITY.compatibilityDate,
    // Only the limiter uses this.
    compatibilityFlags: [...COMPATIBILITY.compatibilityFlags, "nodejs_als"],
    modules: Object.entries(files).map(([path, contents]) => ({ type: "ESModule", path, contents })),
  };
}
