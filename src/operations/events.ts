import type { Event, EventPage, EventQuery } from "../contract/events.js";
import { DEFAULT_WORKFLOW } from "../core/defaults.js";
import { isSameJson, pick } from "../core/json.js";
import { iso } from "../core/time.js";
import type { Credentials } from "../engine/delivery/credentials.js";
import * as store from "../store/events.js";
import type { WorkflowSettings } from "../store/workflows/workflows.js";
import { authorize, type Call, canReadWorkflows } from "./caller.js";
import { pageEnd, readPage } from "./pages.js";

export function originOf({ caller }: Call, reason?: string | null): store.Origin {
  return { key_id: caller.keyId, key_name: caller.name, door: caller.door, reason: reason || null };
}

/** The names of the fields of the API in which two versions of a workflow differ. */
export function changedWorkflowFields(
  before: WorkflowSettings & Partial<Credentials>,
  after: WorkflowSettings & Credentials,
): string[] {
  const fields = [
    "url",
    "app",
    "limits",
    "defaults",
    "headers",
    "secret",
    ...Object.keys(DEFAULT_WORKFLOW),
  ] as (keyof typeof after)[];
  return fields.filter((field) => !isSameJson(before[field], after[field]));
}

export async function listEvents(call: Call, query: EventQuery): Promise<EventPage> {
  const scope = authorize(call, "schedules:read");
  const search = { ...query, withWorkflows: canReadWorkflows(call.caller) };
  const listed = await store.listEvents(call.database, scope, search, readPage("events", query));
  return { events: listed.rows.map(presentEvent), ...pageEnd("events", listed) };
}

function presentEvent(row: store.EventRow): Event {
  return {
    id: row.id,
    at: iso(row.at),
    ...pick(row, ["action", "schedule_id", "execution_id", "workflow_id"]),
    actor: row.key_id === null ? null : { key_id: row.key_id, name: row.key_name ?? "" },
    ...pick(row, ["door", "fields", "reason"]),
  };
}
