import type { Workflow } from "../../contract/workflows.js";
import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import type { WorkflowRow } from "../../store/workflows/workflows.js";
import { type Call, can } from "../caller.js";
import { withEtag } from "../versions.js";
import { presentLimits } from "./limits.js";

export function presentWorkflow(call: Call, row: WorkflowRow): Workflow {
  return withEtag<Workflow>(row, {
    ...pick(row, ["id", "app"]),
    url: addressFor(call, row),
    paused: row.paused,
    ...pick(row, Object.keys(DEFAULT_WORKFLOW) as (keyof typeof DEFAULT_WORKFLOW)[]),
    limits: presentLimits(row.limits),
    defaults: row.defaults ?? {},
    headers: Object.fromEntries(row.header_names.map((name) => [name, null])),
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
  });
}

/** The alert workflow is usually a chat webhook, whose address is its credential. */
export function addressFor({ caller, settings }: Call, { id, url }: Pick<WorkflowRow, "id" | "url">): string {
  return id === settings.alertWorkflow && !can(caller, "workflows:write") ? `${new URL(url).origin}/…` : url;
}
