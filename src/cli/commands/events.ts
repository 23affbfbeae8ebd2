import type { Event } from "../../contract/events.js";
import { connect } from "../connection.js";
import { type Action, CommandError } from "../context.js";
import { fieldsOf } from "../fields.js";
import { shortTime } from "../output.js";
import { showList } from "../show.js";

export const events: Action = async (context, { tenantId, workspaceId, userId, ...options }, [id]) => {
  const scope = fieldsOf({ tenantId, workspaceId, userId });
  if (id === undefined && (tenantId ?? workspaceId ?? userId) !== undefined) {
    throw new CommandError("The scope flags find a schedule by its key. Give the key too.");
  }
  const client = await connect(context);
  // A deleted schedule keeps its events, so an id is not looked up.
  const isKey = id !== undefined && !/^\d+$/.test(id);
  const schedule_id = isKey ? (await client.getSchedule(id, scope)).id : id === undefined ? id : Number(id);
  await showList(context, options, {
    name: "events",
    read: (query) => client.listEvents({ ...query, schedule_id }),
    columns: {
      AT: ({ at }: Event) => shortTime(at),
      ACTION: ({ action }) => action,
      OF: ({ schedule_id, workflow_id }) =>
        schedule_id === null ? workflow_id && `workflow ${workflow_id}` : `schedule ${schedule_id}`,
      BY: ({ actor }) => actor?.name,
      DOOR: ({ door }) => door,
      FIELDS: ({ fields }) => fields.join(",") || undefined,
      REASON: ({ reason }) => reason ?? "",
    },
  });
};
