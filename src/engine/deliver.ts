import { TicklessError } from "../contract/errors.js";
import { parseWebUrl } from "../core/destination.js";
import { storable } from "../core/json.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../store/claim.js";
import type { AttemptReport, Fate } from "../store/settle.js";
import { type Answer, exchange, resultOf } from "./answer.js";
import { afterFailure, awaitingCallback } from "./fates.js";
import type { Invocation } from "./invocation.js";
import { describeError } from "./log.js";
import { buildWebhook, type Destination, openDestination } from "./webhook.js";

const RESPONSE_EXCERPT = 1000;
const ERROR_EXCERPT = 300;

/** Makes attempts for one drain. */
export class Courier {
  private readonly destinations = new WeakMap<ClaimedWorkflow, Promise<Destination>>();

  constructor(private readonly invocation: Invocation) {}

  /** Never throws: whatever goes wrong is the attempt's outcome. */
  async deliver(execution: ClaimedExecution, workflow: ClaimedWorkflow): Promise<Fate> {
    const { invocation } = this;
    const at = invocation.clock.now();
    const report = (details: AttemptReport): AttemptReport => ({
      at,
      duration_ms: invocation.clock.now() - at,
      ...details,
    });
    try {
      const request = await buildWebhook(invocation, await this.destinationOf(workflow), execution);
      const answer = await exchange(invocation, workflow.url, request, workflow.timeout_secs * 1000);
      const fate = this.judge(answer, execution, workflow);
      return {
        ...fate,
        publish_status: "published",
        run_url: parseWebUrl(answer.headers.get("tickless-run-url") ?? "")?.href,
        report: report({
          http_status: answer.status,
          error: fate.error,
          response: storable(answer.text, RESPONSE_EXCERPT) || undefined,
        }),
      };
    } catch (cause) {
      const what = cause instanceof TicklessError ? "Not sent" : "The consumer could not be reached";
      const error = storable(`${what}: ${describeError(cause)}`);
      return { ...afterFailure(invocation, execution, error), publish_status: "failed", report: report({ error }) };
    }
  }

  private destinationOf(workflow: ClaimedWorkflow): Promise<Destination> {
    const destination = this.destinations.get(workflow) ?? openDestination(this.invocation, workflow);
    this.destinations.set(workflow, destination);
    return destination;
  }

  private judge({ status, headers, text }: Answer, execution: ClaimedExecution, workflow: ClaimedWorkflow): Fate {
    const said = headers.get("tickless-status")?.toLowerCase();
    if (status >= 200 && status < 300 && said !== "failed") {
      if (said === "running") return awaitingCallback(this.invocation, workflow.execution_timeout_secs);
      if (said === "suspended") return { status: "suspended", result: resultOf(text) };
      return { status: said === "cancelled" || said === "canceled" ? "cancelled" : "success", result: resultOf(text) };
    }
    const isRedirect = status >= 300 && status < 400;
    const detail = isRedirect
      ? "redirects are not followed; use the final address"
      : storable(text, ERROR_EXCERPT).trim();
    const error = `HTTP ${status}${detail && `: ${detail}`}`;
    if (status === 410 || said === "failed") return { status: "failed", error };
    return afterFailure(this.invocation, execution, error, headers.get("retry-after"));
  }
}
