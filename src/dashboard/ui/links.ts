import { html } from "hono/html";
import type { Schedule } from "../../contract/schedules.js";
import type { ScopeFields } from "../../contract/vocabulary.js";
import { canReadWorkflows } from "../../operations/caller.js";
import type { Target } from "../../operations/workflows/overview.js";
import { type Content, type Html, href, type Query, type Visit } from "../visit.js";
import type { Fact } from "./blocks.js";
import { nameOf } from "./words.js";

/** In a path, for something that has no id yet. No id can start with this sign. */
export const NEW = "~new";

export function scheduleLink(visit: Visit, schedule: Pick<Schedule, "id" | "label" | "key">): Html {
  return html`<a class="name" href="${href(visit, `/schedules/${schedule.id}`)}">${nameOf(schedule)}</a>`;
}

function filterLink(visit: Visit, text: string, query: Query): Html {
  return html`<a class="quiet" href="${href(visit, "/schedules", query)}">${text}</a>`;
}

export function workflowPath(id: string): string {
  return `/workflows/${encodeURIComponent(id)}`;
}

/** To its page, or for a key that may not open that, to its schedules. */
export function workflowLink(visit: Visit, workflowId: string, text: string | null = null): Html {
  if (!canReadWorkflows(visit.caller)) return filterLink(visit, workflowId, { workflowId });
  return html`<a class="quiet" href="${href(visit, workflowPath(workflowId))}">${text ?? workflowId}</a>`;
}

/** The address of a workflow that was made for it, and whose id nobody chose. */
export function typedAddress(target: Target | undefined): string | null {
  return target && /-[0-9a-f]{10}(-[0-9a-f]{6})?$/.test(target.id) ? target.url : null;
}

export function tagLinks(visit: Visit, tags: string[]): Content {
  return tags.length > 0 && tags.map((tag, index) => [index > 0 && ", ", filterLink(visit, tag, { tag })]);
}

export function scopeFacts(visit: Visit, { tenant_id, workspace_id, user_id }: ScopeFields): Fact[] {
  return [
    ["Tenant", tenant_id && filterLink(visit, tenant_id, { tenantId: tenant_id })],
    ["Workspace", workspace_id && filterLink(visit, workspace_id, { workspaceId: workspace_id })],
    ["User", user_id && filterLink(visit, user_id, { userId: user_id })],
  ];
}
