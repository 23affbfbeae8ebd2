import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import type { Runnable } from "../serve-types.js";
import type { WholeMastra } from "./types.js";
import { ANSWER_WITHIN_SHARE, WorkflowRuns } from "./workflow-runs.js";

export interface Timeouts {
  timeout_secs: number;
  execution_timeout_secs: number;
}

/**
 * A schedule that is stored in Tickless, and not in Mastra's table, names its Mastra workflow by id and has no alarm.
 * These runnables take its deliveries, and run the workflow under the execution's id.
 */
export function directRunnables(mastra: WholeMastra, { timeout_secs, execution_timeout_secs }: Timeouts): Runnable[] {
  // The record's keys are not ids, and one workflow may be there under two.
  const workflows = new Map(Object.values(mastra.listWorkflows()).map((each) => [each.id, each]));
  // No sync sets these workflows' timeouts, so one may still have Tickless's default.
  const answerWithinMs = Math.min(timeout_secs, DEFAULT_WORKFLOW.timeout_secs) * 1000 * ANSWER_WITHIN_SHARE;
  return Array.from(workflows, ([id, workflow]): Runnable => {
    const runs = new WorkflowRuns(mastra, workflow, execution_timeout_secs * 1000);
    return {
      declaration: { id, execution_timeout_secs },
      answerWithinMs,
      checkEntries: async () => {},
      async accept(data, { isServerless }, request) {
        const start = {
          runId: data.execution_id,
          resourceId: typeof data.metadata?.resourceId === "string" ? data.metadata.resourceId : undefined,
          inputData: data.params,
          initialState: data.initial_state ?? undefined,
          requestContext: data.request_context ?? undefined,
        };
        await runs.check(start);
        const run_url = new URL(`/api/workflows/${encodeURIComponent(id)}/runs/${start.runId}`, request.url).href;
        return {
          runUrl: run_url,
          run: async (signal) => ({ ...(await runs.run(start, signal, isServerless)), run_url }),
        };
      },
    };
  });
}
