import { parseWebUrl } from "../../core/destination.js";
import { storable } from "../../core/json.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { AttemptReport, Outcome } from "../../store/executions/settle.js";
import { TimeoutError } from "../clock.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { exchange } from "./answer.js";
import { judgeAnswer } from "./judge-answer.js";
import { afterFailure } from "./outcomes.js";
import { SenderError, type WebhookRequest } from "./sender.js";
import { buildWebhook } from "./webhook.js";

const RESPONSE_EXCERPT = 1000;

/**
 * Makes one attempt and returns its outcome, which covers any error, so this never throws. It returns null if the
 * sender failed before the attempt was made, or could not start it by `latestStart`.
 */
export async function deliver(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow,
  latestStart: number,
): Promise<Outcome | null> {
  const at = invocation.clock.now();
  const timeoutMs = workflow.timeout_secs * 1000;
  const report = (details: AttemptReport): AttemptReport => ({
    at,
    duration_ms: invocation.clock.now() - at,
    ...details,
  });
  let request: WebhookRequest | undefined;
  try {
    request = {
      ...(await buildWebhook(invocation, workflow, execution)),
      timeoutMs,
      deadline: latestStart + timeoutMs,
      isPaced: execution.send_at !== null,
    };
    const answer = await exchange(invocation, workflow.url, request, timeoutMs);
    const outcome = judgeAnswer(invocation, answer, execution, workflow);
    return {
      publish_status: "published",
      ...outcome,
      run_url: parseWebUrl(answer.headers.get("tickless-run-url") ?? "")?.href,
      report: report({
        error: outcome.error,
        ...outcome.report,
        http_status: answer.status,
        response: storable(answer.text, RESPONSE_EXCERPT) || undefined,
      }),
    };
  } catch (cause) {
    if (cause instanceof SenderError) return null;
    const error = storable(`${request ? "The consumer could not be reached" : "Not sent"}: ${describeError(cause)}`);
    const outcome = afterFailure(invocation, execution, { error, timedOut: cause instanceof TimeoutError });
    return { ...outcome, publish_status: "failed", report: report({ ...outcome.report }) };
  }
}
