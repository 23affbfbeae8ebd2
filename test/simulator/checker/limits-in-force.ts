// Which limits a workflow had at which times, and whose executions each of them counts together.
import { SECOND } from "../calendars.js";
import type { PlannedSchedule } from "../plan.js";
import type { Limit, Limits } from "../workflows.js";
import type { Indexed } from "./index-evidence.js";
import type { Span } from "./spans.js";

/** While an edit is on its way, the limits before and after it are both possible, and neither is sure. */
export interface Era {
  limits: Limit[];
  possible: Span;
  sure: Span;
}

export const spacingOf = ({ rate, perSecs }: Limit) => (perSecs * SECOND) / rate;

export function erasOf(evidence: Indexed, workflow: string): Era[] {
  const edits = evidence.limitEdits.filter((edit) => edit.workflow === workflow);
  const all = [{ ...evidence.workflowOf(workflow), sentAt: 0, answeredAt: 0 }, ...edits];
  return all.map(({ sentAt, answeredAt, ...settings }, index) => ({
    limits: limitsOf(settings),
    possible: { from: sentAt, until: all[index + 1]?.answeredAt ?? Infinity },
    sure: { from: answeredAt, until: all[index + 1]?.sentAt ?? Infinity },
  }));
}

const limitsOf = ({ cap, limits }: Limits): Limit[] => (cap === null ? limits : [{ concurrency: cap }, ...limits]);

/** A value counts within its wider scope, so two tenants' users of one name share nothing. */
export function scopeOf({ by }: Limit, { tenant, workspace, user }: PlannedSchedule) {
  const depth = ["tenant_id", "workspace_id", "user_id"].indexOf(by) + 1;
  return [tenant, workspace, user].slice(0, depth).join("/");
}
