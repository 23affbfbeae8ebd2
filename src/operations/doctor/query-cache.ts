import type { Check } from "../../contract/doctor.js";
import type { Invocation } from "../../engine/invocation.js";
import { areReadsCached } from "../../store/query-cache.js";

/** Hyperdrive caches reads unless it is told not to, and a claim looks like a read to it. */
export async function checkQueryCache({ database, settings }: Invocation): Promise<Check[]> {
  if (!settings.hyperdrive) return [];
  const name = "query_cache";
  if (!(await areReadsCached(database))) return [{ name, status: "ok", detail: "Hyperdrive does not cache reads." }];
  const detail = "Hyperdrive answers reads from its cache, so webhooks can be late or repeated, and answers outdated.";
  const fix = "Run `npx wrangler hyperdrive update <id> --caching-disabled`, with the id that HYPERDRIVE is bound to.";
  return [{ name, status: "failed", detail, fix }];
}
