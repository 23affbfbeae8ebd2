import { parseDelay } from "../calendar/syntax.js";
import { quote } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { stepFailure } from "../contract/steps.js";
import type { CallbackStatus } from "../contract/vocabulary.js";
import { byteLength } from "../core/json.js";
import { parseUrl } from "../core/url.js";
import { currentTime } from "./test-host.js";
import { parseJson } from "./transport.js";

/** How an attempt went. It reaches Tickless as the answer to the webhook, or later as a callback. */
export interface Outcome {
  status: CallbackStatus | "snoozed" | "waiting";
  result?: unknown;
  error?: string;
  run_url?: string;
  /** False for a failure that another attempt cannot mend. */
  retry?: boolean;
  httpStatus?: number;
  retryAfter?: string | null;
  /** What the workflow's code threw. */
  thrown?: unknown;
}

/** Fails the execution at once, whatever retries are left. */
export class NonRetryableError extends Error {
  override name = "NonRetryableError";
}

/** What `step.run` throws once the step has no retry left. If it is not caught, the execution fails at once. */
export class StepError extends Error {
  override readonly name = "StepError";

  /** `reason` is the message of what the step threw. The error itself is the `cause`, but only in that same webhook. */
  constructor(
    readonly step: string,
    readonly reason: string,
    cause?: unknown,
  ) {
    super(stepFailure(step, reason), { cause });
  }
}

/** A delivery that is turned away before any of the workflow's code runs. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly outcome: Outcome;

  constructor(httpStatus: number, message: string, { retry }: { retry: boolean }) {
    super(message);
    this.outcome = { status: "failed", error: message, httpStatus, retry };
  }
}

export class Deferred {
  constructor(readonly status: "running" | "suspended") {}
}

/** Return this from `run` to leave the execution open until `callBack` ends it. Only `running` needs heartbeats. */
export function defer(status: Deferred["status"] = "running"): Deferred {
  return new Deferred(status);
}

const NO_MESSAGE = "The run failed without a message.";
const MAX_SNOOZE_SECS = 30 * 86_400;

export class Snoozed {
  /** Without a private member, TypeScript would take any result that has `seconds` for a snooze. */
  declare private readonly brand: never;

  constructor(readonly seconds: number) {}
}

/** Return this from `run` or from a step to be called again later, by a delay such as "2h" or at a time. It spends no retry. */
export function snooze(until: string | Date): Snoozed {
  const ms = until instanceof Date ? until.getTime() - currentTime() : parseDelay(String(until), "snooze");
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds <= MAX_SNOOZE_SECS) return new Snoozed(seconds);
  throw new RangeError(`snooze: ${quote(String(until))} is not within 30 days. For a later run, use schedule().`);
}

export async function outcomeOfValue(value: unknown): Promise<Outcome> {
  if (value instanceof Deferred) return { status: value.status };
  if (value instanceof Snoozed) return { status: "snoozed", retryAfter: String(value.seconds) };
  if (!(value instanceof Response)) return { status: "success", result: value };
  return { ...(await outcomeOfResponse(value)), run_url: value.headers.get("tickless-run-url") ?? undefined };
}

/** A Response that `run` returns means what it would mean if a plain endpoint had answered the webhook with it. */
async function outcomeOfResponse(response: Response): Promise<Outcome> {
  const { ok, status, headers } = response;
  const text = await response.text();
  const said = headers.get("tickless-status")?.toLowerCase() ?? "";
  const retryAfter = headers.get("retry-after");
  if (!ok || said === "failed") {
    const retry = status !== 410 && said !== "failed";
    const httpStatus = status >= 400 ? status : undefined;
    return { status: "failed", error: text || (ok ? NO_MESSAGE : `HTTP ${status}`), httpStatus, retryAfter, retry };
  }
  if (said === "snoozed") {
    const until = /^\d+$/.test(retryAfter ?? "") ? `${retryAfter}s` : new Date(retryAfter ?? "");
    return outcomeOfValue(snooze(until));
  }
  const result = parseJson(text) ?? (text || undefined);
  if (said === "running" || said === "suspended") return { status: said, result };
  return { status: said === "cancelled" || said === "canceled" ? "cancelled" : "success", result };
}

export function outcomeOfError(error: unknown): Outcome {
  if (error instanceof Refusal) return error.outcome;
  // The name counts too, since a bundle may hold two copies of the class.
  const name = error instanceof NonRetryableError ? "NonRetryableError" : (error as Error | null)?.name;
  const retry = name !== "NonRetryableError" && name !== "StepError";
  return { status: "failed", error: messageOf(error), retry, thrown: error };
}

export function messageOf(error: unknown): string {
  const message = typeof error === "string" ? error : (error as Error | null)?.message;
  return typeof message === "string" && message !== "" ? message : NO_MESSAGE;
}

/** Work that is done must not be retried for the sake of a result that cannot be sent. */
export function resultJson(result: unknown): string | undefined {
  try {
    const json = JSON.stringify(result, (_key, value) => (typeof value === "bigint" ? String(value) : value));
    const fits = json === undefined || byteLength(json) <= LIMITS.resultBytes;
    return fits ? json : '"The result was over 64 KiB, and is not kept."';
  } catch {
    return '"The result could not be written as JSON, and is not kept."';
  }
}

export function runUrlOf({ run_url }: Outcome): string | undefined {
  return parseUrl(run_url ?? "")?.href;
}

export function toResponse(outcome: Outcome): Response {
  const { status, retry = true } = outcome;
  const headers = new Headers();
  const runUrl = runUrlOf(outcome);
  if (runUrl) headers.set("tickless-run-url", runUrl);
  if (outcome.retryAfter) headers.set("retry-after", outcome.retryAfter);
  if (status === "failed") {
    if (!retry) headers.set("tickless-status", "failed");
    return new Response(outcome.error, { status: outcome.httpStatus ?? (retry ? 500 : 422), headers });
  }
  if (status !== "success") headers.set("tickless-status", status);
  const json = resultJson(outcome.result);
  if (json) headers.set("content-type", "application/json");
  return new Response(json, { status: status === "running" || status === "suspended" ? 202 : 200, headers });
}
