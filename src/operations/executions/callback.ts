import { TicklessError } from "../../contract/errors.js";
import type { Callback, CallbackReceipt } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import { tooDeep } from "../../contract/parse.js";
import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { parseWebUrl } from "../../core/destination.js";
import { byteLength, isDeeperThan } from "../../core/json.js";
import { type CallbackSubject, callbackUrl } from "../../engine/delivery/callback-token.js";
import { outcomeOfReport } from "../../engine/delivery/outcomes.js";
import type { Invocation } from "../../engine/invocation.js";
import { untilFresh } from "../../store/database.js";
import { findExecution } from "../../store/executions/read.js";
import type { Outcome } from "../../store/executions/settle.js";
import { EVERYTHING } from "../../store/scope.js";
import { intervene } from "./executions.js";

/** The token, already verified, is the caller's whole authority: one attempt of one execution. */
export function receiveCallback(
  invocation: Invocation,
  subject: CallbackSubject,
  input: Callback,
): Promise<CallbackReceipt> {
  const details = detailsOf(input);
  return untilFresh(async () => {
    const execution = await findExecution(invocation.database, EVERYTHING, subject.id);
    if (!execution) throw new TicklessError("not_found", "The execution has been deleted. Stop the work.");
    if (execution.attempt !== subject.attempt) {
      throw new TicklessError("superseded", `Attempt ${execution.attempt} has replaced this one. Stop the work.`);
    }
    let { status } = execution;
    if (status === "running" || status === "suspended") {
      const timeoutSecs = execution.execution_timeout_secs ?? DEFAULT_WORKFLOW.execution_timeout_secs;
      const outcome = outcomeOfReport(invocation, execution, timeoutSecs, input);
      await intervene(invocation, execution, {
        ...outcome,
        ...details,
        report: { error: outcome.error, ...outcome.report },
      });
      status = outcome.status;
    } else if (!(status === "pending" ? ["failed", "snoozed", "waiting"] : [status]).includes(input.status)) {
      // The same final word again is a repeat after a lost answer, and passes.
      throw new TicklessError("superseded", `This attempt has ended, and the execution is ${status}. Stop the work.`);
    }
    return { id: subject.id, status, callback_url: await callbackUrl(invocation, subject) };
  });
}

function detailsOf(input: Callback): Pick<Outcome, "publish_status" | "result" | "run_url"> {
  if ((input.status === "snoozed") !== (typeof input.retry_after_secs === "number")) {
    throw new TicklessError("invalid_input", "is needed with the status snoozed, and only there.", "retry_after_secs");
  }
  if (isDeeperThan(input.result, LIMITS.contentDepth)) throw tooDeep("result");
  const result = input.result === undefined || input.result === null ? undefined : JSON.stringify(input.result);
  if (result && byteLength(result) > LIMITS.resultBytes) {
    throw new TicklessError("too_large", "is over 64 KiB. Store it elsewhere, and send a run_url.", "result");
  }
  const run_url = input.run_url ? parseWebUrl(input.run_url)?.href : undefined;
  if (input.run_url && !run_url) {
    throw new TicklessError("invalid_input", "must be a full http or https address.", "run_url");
  }
  return { publish_status: "published", result, run_url };
}
