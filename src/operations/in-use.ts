import { quote } from "../contract/errors.js";
import { findLiveSchedules } from "../store/schedules/live.js";
import { type Call, can } from "./caller.js";

const NAMED = 10;

/** Says how many live schedules keep a calendar or a workflow from being deleted, and which. */
export async function describeUsers(
  { caller, database }: Call,
  filter: { calendar_id: string } | { workflow_id: string },
): Promise<string> {
  const thing = "calendar_id" in filter ? `the calendar ${quote(filter.calendar_id)}` : quote(filter.workflow_id);
  const users = await findLiveSchedules(database, caller.scope, filter, NAMED);
  const total = users[0]?.total;
  // The last of them has ended since the delete was refused.
  if (total === undefined) return `Live schedules use ${thing}.`;
  const mayRead = can(caller, "schedules:read");
  const names = users.map(({ id, name }) => (name && mayRead ? `${id} (${quote(name)})` : id)).join(", ");
  if (total === 1) return `1 live schedule uses ${thing}: ${names}.`;
  if (total <= NAMED) return `${total} live schedules use ${thing}: ${names}.`;
  const list = `GET /schedules?${new URLSearchParams({ ...filter, status: "live" })}`;
  return `${total} live schedules use ${thing}: ${names}, and ${total - NAMED} more. List all with ${list}.`;
}
