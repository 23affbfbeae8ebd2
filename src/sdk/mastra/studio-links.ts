import type { Fire } from "./fires.js";

/** A workflow's run, an agent's thread, or else the schedule's page, which lists its fires. */
export function studioLinkOf(
  studioUrl: string,
  { target, runId, scheduleId }: Pick<Fire, "target" | "runId" | "scheduleId">,
): string {
  const steps =
    target.type === "workflow"
      ? ["workflows", target.workflowId, "graph", runId]
      : target.threadId
        ? ["agents", target.agentId, "threads", target.threadId]
        : ["workflows", "schedules", scheduleId];
  return [studioUrl.trim().replace(/\/+$/, ""), ...steps.map(encodeURIComponent)].join("/");
}
