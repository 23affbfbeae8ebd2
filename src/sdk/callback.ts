import type { Callback, CallbackReceipt } from "../contract/executions.js";
import { storable } from "../core/json.js";
import { TicklessApiError } from "./api-error.js";
import { type Outcome, resultJson, runUrlOf } from "./outcome.js";
import { pause } from "./pause.js";
import { type CallOptions, type Fetch, send } from "./transport.js";

export interface CallbackOptions extends CallOptions {
  headers?: Record<string, string>;
  fetch?: Fetch;
}

const MAX_ERROR_LENGTH = 2000;
const REPORT_RETRIES = 6;

/**
 * Reports on an open execution, and needs no API key. `running` is a heartbeat. It rejects with `superseded` once
 * the attempt is over. A run started by hand has a null `callback_url`, and then nothing is sent.
 */
export async function callBack(
  callbackUrl: string | null,
  report: Callback,
  options?: CallbackOptions,
): Promise<CallbackReceipt | null> {
  if (callbackUrl === null) return null;
  return send({ ...options, method: "POST", url: callbackUrl, body: report, repeatable: true });
}

export function callbackOf(outcome: Outcome): Callback {
  const json = resultJson(outcome.result);
  return {
    status: outcome.status,
    error: outcome.error && storable(outcome.error, MAX_ERROR_LENGTH),
    ...(outcome.retry === false && { retry: false }),
    ...(outcome.status === "snoozed" && { retry_after_secs: Number(outcome.retryAfter) }),
    result: json && JSON.parse(json),
    run_url: runUrlOf(outcome),
  };
}

/** Tries hard, since a lost report has the work done again. */
export async function reportOutcome(callbackUrl: string, outcome: Outcome, options: CallbackOptions): Promise<void> {
  const patient = { retries: REPORT_RETRIES, ...options };
  const whole = callbackOf(outcome);
  const { result, run_url, ...bare } = whole;
  await callBack(callbackUrl, whole, patient).catch((error) => {
    // A result that Tickless cannot store must not cost the status.
    if (error instanceof TicklessApiError && error.status === 400) return callBack(callbackUrl, bare, patient);
    throw error;
  });
}

/** Sends heartbeats until the work ends, and then its outcome. Calls `stop` if Tickless no longer wants the work. */
export async function seeThrough(
  work: Promise<Outcome>,
  callbackUrl: string,
  heartbeatMs: number,
  stop: (reason: TicklessApiError) => void,
  options: CallbackOptions,
): Promise<void> {
  const ended = new AbortController();
  const outcome = work.finally(() => ended.abort());
  // One request at a time: a heartbeat that overtook "suspended" would undo it.
  for (await pause(heartbeatMs, ended.signal); !ended.signal.aborted; await pause(heartbeatMs, ended.signal)) {
    try {
      await callBack(callbackUrl, { status: "running" }, { timeoutMs: 10_000, retries: 0, ...options });
    } catch (error) {
      if (!isOver(error)) continue;
      stop(error);
      return void (await outcome);
    }
  }
  await reportOutcome(callbackUrl, await outcome, options).catch((error) => {
    if (!isOver(error)) console.error("Tickless: the outcome of a run could not be reported.", error);
  });
}

function isOver(error: unknown): error is TicklessApiError {
  return error instanceof TicklessApiError && (error.code === "superseded" || error.code === "not_found");
}
