import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import type { ObjectClass } from "../src/engine/durable-objects.js";
import { COMPATIBILITY } from "../src/local/compatibility.js";

type LimitedWorker = typeof COMPATIBILITY & {
  modules: { type: "ESModule"; path: string; contents: string }[];
  durableObjects: Record<string, { className: string; useSQLite: true }>;
};

/** Miniflare's options for a bundle under Cloudflare's six connections. `objects` are the bundle's classes to bind. */
export function limitedWorker(bundle: string, objects: ObjectClass[]): LimitedWorker {
  const entry = [
    'import { limitConnections, limitObjects } from "./connection-limit.js";',
    'import * as worker from "./worker.js";',
    "export default limitConnections(worker.default);",
    ...objects.map(({ className }) => `export const ${className} = limitObjects(worker.${className});`),
  ].join("\n");
  const source = readFileSync(new URL("connection-limit.ts", import.meta.url), "utf8");
  const limiter = transformSync(source, { loader: "ts" }).code;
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
