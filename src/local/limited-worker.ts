import type { ObjectClass } from "../engine/durable-objects.js";
import { COMPATIBILITY } from "./compatibility.js";

type LimitedWorker = typeof COMPATIBILITY & {
  modules: { type: "ESModule"; path: string; contents: string }[];
  durableObjects: Record<string, { className: string; useSQLite: true }>;
};

/**
 * Miniflare's options for a bundle under Cloudflare's six connections. `limiter` is connection-limit.ts, compiled, and
 * `objects` are the classes of the bundle to bind.
 */
export function limitedWorker(bundle: string, limiter: string, objects: ObjectClass[]): LimitedWorker {
  const entry = [
    'import { limitConnections, limitObjects } from "./connection-limit.js";',
    'import * as worker from "./worker.js";',
    "export default limitConnections(worker.default);",
    ...objects.map(({ className }) => `export const ${className} = limitObjects(worker.${className});`),
  ].join("\n");
  const files = { "entry.js": entry, "connection-limit.js": limiter, "worker.js": bundle };
  return {
    compatibilityDate: COMPATIBILITY.compatibilityDate,
    // Only the limiter uses this.
    compatibilityFlags: [...COMPATIBILITY.compatibilityFlags, "nodejs_als"],
    modules: Object.entries(files).map(([path, contents]) => ({ type: "ESModule", path, contents })),
    durableObjects: Object.fromEntries(
      objects.map(({ binding, className }) => [binding, { className, useSQLite: true }]),
    ),
  };
}
