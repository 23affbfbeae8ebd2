// This file turns the answer to a batch into an outcome for each of its executions.
import type { Callback } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import { CALLBACK_STATUSES } from "../../contract/vocabulary.js";
import { parseWebUrl } from "../../core/destination.js";
import { byteLength, isDeeperThan, storable } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Outcome } from "../../store/executions/settle.js";
import type { Invocation } from "../invocation.js";
import { type Answer, resultOf } from "./answer.js";
import { judgeAnswer } from "./judge-answer.js";
import { afterFailure, MAX_SNOOZE_MS, outcomeOfReport } from "./outcomes.js";

const EXCERPT = 1000;
const STATUSES: unknown[] = [...CALLBACK_STATUSES, "snoozed"];
const INCOMPLETE = "The answer to the batch was cut short, or is over 1 MiB.";
const NOT_BY_ID = "The results of the batch must be an object, whose keys are execution ids.";
const NO_RESULT = "The answer to the batch has no result for this execution.";
const TOO_LARGE = '"The result was over 64 KiB, and is not kept."';
const TOO_DEEP = '"The result was nested too deeply, and is not kept."';

type JsonObject = Record<string, unknown>;

/** Reads the answer once, and returns the function that gives each execution's outcome. */
export function judgeBatch(
  invocation: Invocation,
  answer: Answer,
  workflow: ClaimedWorkflow,
  size: number,
): (execution: ClaimedExecution) => Outcome {
  const retryAfter = answer.headers.get("retry-after");
  const fail = (execution: ClaimedExecution, error: string): Outcome =>
    withWholeBatch(afterFailure(invocation, execution, { error, retryAfter }), size);

  function judgeAsWhole(execution: ClaimedExecution): Outcome {
    // The body is about the whole batch, so it is not this execution's result.
    const outcome = judgeAnswer(
      invocation,
      answer.status < 300 ? { ...answer, text: "" } : answer,
      execution,
      workflow,
    );
    // A refusal for good may be meant for one bad item. It is final only for an execution that came alone.
    const isRefusal = outcome.status === "failed" && !outcome.report;
    return isRefusal && size > 1 ? fail(execution, outcome.error ?? "") : withWholeBatch(outcome, size);
  }

  if (answer.status < 200 || answer.status >= 300) return judgeAsWhole;
  const body = answer.isComplete ? readBody(answer.text) : null;
  if (!body) return (execution) => fail(execution, INCOMPLETE);
  const { results = null, error } = body;
  if (results === null) return judgeAsWhole;
  if (!isObject(results)) return (execution) => fail(execution, NOT_BY_ID);
  return (execution) => {
    const given = results[execution.id] ?? null;
    if (given !== null) return judgeResult(invocation, execution, workflow, given);
    return fail(execution, typeof error === "string" && error !== "" ? storable(error, EXCERPT) : NO_RESULT);
  };
}

/** Marks a failure as one that any execution of the batch may have caused, so that its retry comes in a smaller one. */
export function withWholeBatch(outcome: Outcome, size: number): Outcome {
  const failing = outcome.report?.failing;
  return failing ? { ...outcome, report: { ...outcome.report, failing: { ...failing, batch_size: size } } } : outcome;
}

/**
 * Any body but a JSON object says nothing about the executions. One that only begins like an object is null: a proxy
 * may have cut it and ended it properly, and the lost part may have reported failures.
 */
function readBody(text: string): JsonObject | null {
  if (!/^\s*\{/.test(text)) return {};
  try {
    return parseKeepingDigits(text) as JsonObject;
  } catch {
    return null;
  }
}

function judgeResult(
  invocation: Invocation,
  execution: ClaimedExecution,
  workflow: ClaimedWorkflow,
  given: unknown,
): Outcome {
  const report = readReport(given);
  if (typeof report === "string") {
    return afterFailure(invocation, execution, { error: `Its result in the batch's answer ${report}` });
  }
  const { result = null, run_url } = report;
  return {
    ...outcomeOfReport(invocation, execution, workflow.execution_timeout_secs, report),
    result: result === null ? undefined : storableResult(result),
    run_url: run_url && run_url.length <= LIMITS.urlCharacters ? parseWebUrl(run_url)?.href : undefined,
  };
}

/**
 * Returns a callback's body, or what is wrong with it. Unlike a callback it cannot be refused and sent again, so only a
 * fault that leaves the outcome unknown counts. Otherwise work that is done would be repeated.
 */
function readReport(given: unknown): Callback | string {
  const { status: said, result, error, run_url, retry, retry_after_secs: secs } = isObject(given) ? given : {};
  const status = typeof said === "string" && said.trim().toLowerCase().replace("canceled", "cancelled");
  if (!STATUSES.includes(status)) return `must be an object whose status is one of ${STATUSES.join(", ")}.`;
  const retry_after_secs = typeof secs === "number" && secs >= 0 && secs * 1000 <= MAX_SNOOZE_MS ? secs : null;
  if (status === "snoozed" && retry_after_secs === null)
    return "is snoozed without a retry_after_secs of up to 30 days.";
  return {
    status: status as Callback["status"],
    result,
    error: typeof error === "string" ? error : null,
    run_url: typeof run_url === "string" ? run_url : null,
    retry: retry !== false,
    retry_after_secs,
  };
}

function storableResult(result: unknown): string | undefined {
  if (isDeeperThan(result, LIMITS.contentDepth)) return TOO_DEEP;
  const json = JSON.stringify(result);
  return byteLength(json) > LIMITS.resultBytes ? TOO_LARGE : resultOf(json);
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
