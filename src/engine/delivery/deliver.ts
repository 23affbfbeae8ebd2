import { LIMITS } from "../../contract/limits.js";
import { parseWebUrl } from "../../core/destination.js";
import { storable } from "../../core/json.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { AttemptReport, Outcome } from "../../store/executions/settle.js";
import { TimeoutError } from "../clock.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { type Answer, exchange } from "./answer.js";
import { judgeAnswer } from "./judge-answer.js";
import { judgeBatch, withWholeBatch } from "./judge-batch.js";
import { afterFailure } from "./outcomes.js";
import { SenderError, type WebhookRequest } from "./sender.js";
import { buildBatchWebhook, buildWebhook } from "./webhook.js";

const RESPONSE_EXCERPT = 1000;

/** What one request carries. Unless it is a batch, that is one execution. */
export interface Parcel {
  workflow: ClaimedWorkflow;
  executions: [ClaimedExecution, ...ClaimedExecution[]];
  isBatch: boolean;
  /** When the workflow's rates let it start. */
  sendAt: number | null;
}

/**
 * Makes one attempt and returns the outcome of each execution, which covers any error, so this never throws. It returns
 * null if the sender failed before the attempt was made, or could not start it by `latestStart`.
 */
export async function deliver(invocation: Invocation, parcel: Parcel, latestStart: number): Promise<Outcome[] | null> {
  const { workflow, executions, isBatch } = parcel;
  const at = invocation.clock.now();
  const timeoutMs = workflow.timeout_secs * 1000;
  const report = (details: AttemptReport): AttemptReport => ({
    at,
    duration_ms: invocation.clock.now() - at,
    batch_size: isBatch ? executions.length : undefined,
    ...details,
  });
  const judging = isBatch ? withOneJitter(invocation) : invocation;
  let request: WebhookRequest | undefined;
  try {
    request = {
      ...(await (isBatch
        ? buildBatchWebhook(invocation, workflow, executions)
        : buildWebhook(invocation, workflow, executions[0]))),
      timeoutMs,
      deadline: latestStart + timeoutMs,
      isPaced: parcel.sendAt !== null,
      answerBytes: isBatch ? LIMITS.batchWebhookBytes : undefined,
    };
    const answer = await exchange(invocation, workflow.url, request, timeoutMs);
    const run_url = parseWebUrl(answer.headers.get("tickless-run-url") ?? "")?.href;
    // A batch's answer speaks of other executions too, which a reader of this one's history may not be allowed to see.
    const response = (!isBatch && storable(answer.text, RESPONSE_EXCERPT)) || undefined;
    return judge(judging, answer, parcel).map((outcome) => ({
      publish_status: "published",
      ...outcome,
      run_url: outcome.run_url ?? run_url,
      report: report({ error: outcome.error, ...outcome.report, http_status: answer.status, response }),
    }));
  } catch (cause) {
    if (cause instanceof SenderError) return null;
    const error = storable(`${request ? "The consumer could not be reached" : "Not sent"}: ${describeError(cause)}`);
    return executions.map((execution) => {
      const failure = afterFailure(judging, execution, { error, timedOut: cause instanceof TimeoutError });
      const outcome = isBatch ? withWholeBatch(failure, executions.length) : failure;
      return { ...outcome, publish_status: "failed", report: report({ ...outcome.report }) };
    });
  }
}

function judge(invocation: Invocation, answer: Answer, { workflow, executions, isBatch }: Parcel): Outcome[] {
  if (isBatch) return executions.map(judgeBatch(invocation, answer, workflow, executions.length));
  return [judgeAnswer(invocation, answer, executions[0], workflow)];
}

/** If each execution of a batch drew its own jitter, their retries would scatter over many seconds, and come singly. */
function withOneJitter(invocation: Invocation): Invocation {
  const chance = invocation.random();
  return { ...invocation, random: () => chance };
}
