/** What a workflow's row in the list and its page share. */
import type { Workflow } from "../../contract/workflows.js";
import { can } from "../../operations/caller.js";
import type { Trouble } from "../../operations/monitoring/trouble.js";
import { USAGE_CAP, type WorkflowUsage } from "../../operations/workflows/overview.js";
import { type Content, type Html, href, mayWrite, type Query, type Visit } from "../visit.js";
import { confirmButton, linkButton, postButton } from "./controls.js";
import { workflowPath } from "./links.js";
import { badge, pill } from "./status.js";
import { counted, number } from "./words.js";

export function workflowBadge({ paused }: Workflow, trouble: Trouble | undefined): Html {
  if (paused) return badge("paused");
  return trouble?.failure ? pill("bad", "failed", "failing") : pill("good", "success", "active");
}

export function limitsInWords({ max_concurrency, limits = [] }: Workflow): string[] {
  const listed = limits.map(({ rate, per, concurrency, by }) => {
    const limit = rate ? `${number(rate)} per ${per}` : `${number(concurrency ?? 0)} at once`;
    return by ? `${limit} for each ${by.replace("_id", "")}` : limit;
  });
  return max_concurrency ? [`${number(max_concurrency)} at once`, ...listed] : listed;
}

/** `query` tells the action where to return to. */
export function workflowButtons(visit: Visit, workflow: Workflow & WorkflowUsage, query: Query = {}): Content {
  const { id, paused, schedules, schedule_id, retryable } = workflow;
  const to = (action: string): string => href(visit, `${workflowPath(id)}/${action}`, query);
  const itsSchedules =
    schedules === 1 ? href(visit, `/schedules/${schedule_id}`) : href(visit, "/schedules", { workflowId: id });
  return [
    mayWrite(visit) &&
      retryable > 0 &&
      confirmButton(
        { label: "Retry all failed", icon: "retry", to: to("retry") },
        {
          title: `Retry ${counted(retryable, "failed execution", USAGE_CAP)}?`,
          text: `Each is sent to ${id} again, under its own webhook-id. Those of cancelled schedules are not among them.`,
          yes: "Retry them",
        },
      ),
    schedules > 0 && linkButton({ label: "Schedules", icon: "schedules", to: itsSchedules }),
    can(visit.caller, "workflows:write") &&
      (paused
        ? postButton({ label: "Resume", icon: "play", to: to("resume") })
        : confirmButton(
            { label: "Pause", icon: "pause", to: to("pause") },
            {
              title: `Pause ${id}?`,
              text: "The runs of all its schedules wait until it is resumed.",
              yes: "Pause workflow",
              asksReason: true,
            },
          )),
  ];
}
