import { parseStoredDelay, refuseCapitalM } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type { WorkflowLimit } from "../../contract/workflow-limits.js";
import type { StoredLimit } from "../../store/workflows/workflows.js";

const MAX_PER_SECS = 86_400;

/** Limits as they are stored: null if there are none. */
export function readLimits(given: WorkflowLimit[] | null | undefined): StoredLimit[] | null {
  const seen = new Map<string, number>();
  const limits = (given ?? []).map((item, index) => {
    const limit = readLimit(item, `limits[${index}]`);
    const subject = `${limit.by} ${"per_secs" in limit ? limit.per_secs : "concurrency"}`;
    if (seen.has(subject)) {
      throw refusal(`limits the same thing as limits[${seen.get(subject)}]. Keep the lower.`, `limits[${index}]`);
    }
    seen.set(subject, index);
    return limit;
  });
  return limits.length > 0 ? limits : null;
}

/** A quota of 1,000 per `1M` would allow 1,000 a minute. A limit that is stored that way goes on. */
export function refuseAmbiguousLimits(limits: StoredLimit[] | null, stored: StoredLimit[] | null | undefined): void {
  for (const [index, limit] of (limits ?? []).entries()) {
    if (!("per" in limit) || stored?.some((old) => "per" in old && old.per === limit.per)) continue;
    refuseCapitalM(limit.per, `limits[${index}].per`);
  }
}

function readLimit({ rate, per, concurrency, by }: WorkflowLimit, path: string): StoredLimit {
  const scope = by ? { by } : {};
  if (rate && concurrency) throw refusal("has both rate and concurrency. Make each an item of its own.", path);
  if (concurrency) {
    if (per) throw refusal("goes with rate, not with concurrency. Remove it.", `${path}.per`);
    return { concurrency, ...scope };
  }
  if (!rate) throw refusal('limits nothing. Write it like {"rate": 10, "per": "1s"} or {"concurrency": 5}.', path);
  if (!per) throw refusal('is required with rate. Add it, such as "1s" or "1m".', `${path}.per`);
  // "minute" means one minute.
  const perSecs = parseStoredDelay(per.replace(/^\s*(?=[a-z]+\s*$)/i, "1 "), `${path}.per`) / 1000;
  if (!Number.isInteger(perSecs) || perSecs < 1 || perSecs > MAX_PER_SECS) {
    throw refusal(`${quote(per)} must be whole seconds, from 1s to 1d. Scale the rate to fit.`, `${path}.per`);
  }
  return { rate, per, per_secs: perSecs, ...scope };
}

export function presentLimits(stored: StoredLimit[] | null): WorkflowLimit[] {
  return (stored ?? []).map((limit) => ({
    ...("rate" in limit ? { rate: limit.rate, per: limit.per } : { concurrency: limit.concurrency }),
    ...(limit.by && { by: limit.by }),
  }));
}

function refusal(reason: string, field: string): TicklessError {
  return new TicklessError("invalid_input", reason, field);
}
