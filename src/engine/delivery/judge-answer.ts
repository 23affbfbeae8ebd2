import { storable } from "../../core/json.js";
import { readRetryAfter } from "../../core/retry.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Outcome } from "../../store/executions/settle.js";
import type { Invocation } from "../invocation.js";
import { type Answer, resultOf } from "./answer.js";
import { atOpening } from "./openings.js";
import { afterFailure, awaitingCallback, awaitingStep, MAX_SNOOZE_MS, snoozedFor } from "./outcomes.js";

const ERROR_EXCERPT = 300;

/** Cloudflare itself answers with these statuses when it cannot reach the consumer. */
const NOT_REACHED: Record<number, string> = {
  526: "the consumer could not be reached, because its TLS certificate is not valid",
  530: "the consumer could not be reached; check that its host name resolves",
};
const CUT_OFF = 524;

export function judgeAnswer(
  invocation: Invocation,
  answer: Answer,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow,
): Outcome {
  const { status, headers, text } = answer;
  const said = headers.get("tickless-status")?.toLowerCase();
  const retryAfter = headers.get("retry-after");
  if (status < 200 || status >= 300 || said === "failed") {
    const detail = explainFailure(answer);
    const error = `HTTP ${status}${detail && `: ${detail}`}`;
    if (status === 410 || said === "failed") return { status: "failed", error };
    const publish_status = status in NOT_REACHED ? "failed" : "published";
    return {
      ...afterFailure(invocation, execution, { error, retryAfter, timedOut: status === CUT_OFF }),
      publish_status,
    };
  }
  if (said === "snoozed") {
    const delayMs = readRetryAfter(retryAfter, invocation.clock.now());
    if (delayMs !== null && delayMs <= MAX_SNOOZE_MS) return atOpening(execution, snoozedFor(invocation, delayMs));
    const error = "The consumer asked to snooze, but sent no Retry-After of up to 30 days.";
    return afterFailure(invocation, execution, { error });
  }
  if (said === "waiting") return awaitingStep(invocation);
  if (said === "running") return awaitingCallback(invocation, workflow.execution_timeout_secs);
  if (said === "suspended") return { status: "suspended", result: resultOf(text) };
  return { status: said === "cancelled" || said === "canceled" ? "cancelled" : "success", result: resultOf(text) };
}

function explainFailure({ status, headers, text }: Answer): string {
  if (status >= 300 && status < 400) {
    const location = headers.get("location");
    const named = location ? ` (it points to ${storable(location, ERROR_EXCERPT)})` : "";
    return `redirects are not followed; use the final address${named}`;
  }
  if (status === CUT_OFF) {
    return "Cloudflare gave up after about two minutes, and the job may still be running; answer at once and finish by callback";
  }
  return NOT_REACHED[status] ?? storable(text, ERROR_EXCERPT).trim();
}
