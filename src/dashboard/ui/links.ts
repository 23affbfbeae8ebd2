import { html } from "hono/html";
import type { Schedule } from "../../contract/schedules.js";
import type { ScopeFields } from "../../contract/vocabulary.js";
import { type Html, href, type Query, type Visit } from "../visit.js";
import type { Fact } from "./blocks.js";
import { nameOf } from "./words.js";

export function scheduleLink(visit: Visit, schedule: Pick<Schedule, "id" | "label" | "key">): Html {
  return html`<a class="name" href="${href(visit, `/schedules/${schedule.id}`)}">${nameOf(schedule)}</a>`;
}

function filterLink(visit: Visit, text: string, query: Query): Html {
  return html`<a class="quiet" href="${href(visit, "/schedules", query)}">${text}</a>`;
}

export function workflowLink(visit: Visit, workflowId: string): Html {
  return filterLink(visit, workflowId, { workflowId });
}

export function scopeFacts(visit: Visit, { tenant_id, workspace_id, user_id }: ScopeFields): Fact[] {
  return [
    ["Tenant", tenant_id && filterLink(visit, tenant_id, { tenantId: tenant_id })],
    ["Workspace", workspace_id && filterLink(visit, workspace_id, { workspaceId: workspace_id })],
    ["User", user_id && filterLink(visit, user_id, { userId: user_id })],
  ];
}
