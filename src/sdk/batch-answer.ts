// This file writes the answer to a batch's webhook.
import type { Callback } from "../contract/executions.js";
import { LIMITS } from "../contract/limits.js";
import { byteLength, storable } from "../core/json.js";
import type { BatchOutcome } from "./batch.js";
import { callbackOf } from "./callback.js";
import { toResponse } from "./outcome.js";

const DROPPED = "The results of its batch were over 1 MiB, and this one is not kept.";
const SHARED_ERROR_LENGTH = 1000;
/** With errors this short, the largest batch fits, however its characters are escaped. */
const SHORT_ERROR_LENGTH = 120;

export function toBatchResponse({ own, shared }: BatchOutcome): Response {
  if (shared && own.size === 0) return toResponse({ ...shared, retry: true, httpStatus: 500 });
  const results = Object.fromEntries([...own].map(([id, outcome]) => [id, callbackOf(outcome)]));
  const answer = { results, error: shared?.error && storable(shared.error, SHARED_ERROR_LENGTH) };
  const headers = new Headers({ "content-type": "application/json" });
  if (shared?.retryAfter) headers.set("retry-after", shared.retryAfter);
  const json = JSON.stringify(answer);
  const excess = byteLength(json) - LIMITS.batchWebhookBytes;
  if (excess <= 0) return new Response(json, { headers });
  shorten(Object.values(results), excess);
  return new Response(JSON.stringify(answer), { headers });
}

/** Tickless retries the whole batch if it cannot read the whole answer. So the largest reports lose their details. */
function shorten(reports: Callback[], excess: number): void {
  const sizeOf = (report: Callback): number => byteLength(JSON.stringify(report));
  const sized = reports.map((report) => ({ report, bytes: sizeOf(report) })).sort((a, b) => b.bytes - a.bytes);
  let left = excess;
  for (const { report, bytes } of sized) {
    if (left <= 0) return;
    report.result = report.result === undefined ? undefined : DROPPED;
    report.error &&= storable(report.error, SHORT_ERROR_LENGTH);
    report.run_url = undefined;
    left -= bytes - sizeOf(report);
  }
}
