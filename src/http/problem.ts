import { TicklessError } from "../contract/errors.js";
import type { Problem } from "../contract/status.js";
import { storable } from "../core/json.js";
import { iso } from "../core/time.js";
import { describeError, type Log } from "../engine/log.js";

const TITLES = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  409: "Conflict",
  412: "Precondition Failed",
  413: "Content Too Large",
  500: "Internal Server Error",
  503: "Service Unavailable",
};

/** What a caller may be told of an error. Faults of our own are logged, and their details stay in the log. */
export function toRefusal(error: unknown, log?: Log): TicklessError {
  const refusal =
    error instanceof TicklessError ? error : new TicklessError("internal_error", "Something went wrong. See the log.");
  if (refusal.status >= 500) {
    log?.({ level: "error", event: "request_failed", code: refusal.code, error: describeError(error) });
  }
  return refusal;
}

/** RFC 9457. */
export function problemResponse(error: unknown, now: number, log?: Log): Response {
  const { status, code, message, field } = toRefusal(error, log);
  const problem: Problem = {
    type: "about:blank",
    title: TITLES[status],
    status,
    code,
    detail: storable(message),
    field,
    server_time: iso(now),
  };
  const headers = new Headers({ "content-type": "application/problem+json" });
  if (status === 401) headers.set("www-authenticate", "Bearer");
  return new Response(JSON.stringify(problem), { status, headers });
}
