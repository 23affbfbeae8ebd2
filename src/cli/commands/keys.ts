import type { ApiKey } from "../../contract/keys.js";
import { connect } from "../connection.js";
import { type Action, CommandError } from "../context.js";
import { fieldsOf } from "../fields.js";
import { showList } from "../show.js";

export const list: Action = async (context, options) => {
  const client = await connect(context);
  await showList(context, options, {
    name: "keys",
    read: client.listKeys,
    columns: {
      ID: ({ id }: ApiKey) => id,
      PERMISSIONS: ({ permissions }) => permissions.join(","),
      BOUNDS: ({ tenant_id, workspace_id, user_id, workflow_ids, quota }) => {
        const bounds = Object.entries({ tenant_id, workspace_id, user_id, workflow_ids, ...quota });
        return bounds.flatMap(([name, value]) => (value == null ? [] : `${name}=${value}`)).join(" ") || undefined;
      },
      NAME: ({ name }) => name,
    },
  });
};

export const create: Action = async (context, options, [name = ""]) => {
  const { permissions, maxSchedules, minIntervalSecs, maxPriority, ...scope } = options;
  if (!permissions) throw new CommandError("Say what it may do, such as --permissions schedules:read,schedules:write");
  const hasQuota = (maxSchedules ?? minIntervalSecs ?? maxPriority) !== undefined;
  const quota = hasQuota ? fieldsOf({ maxSchedules, minIntervalSecs, maxPriority }) : undefined;
  const client = await connect(context);
  const key = await client.createKey({ ...fieldsOf(scope, { workflowId: "workflow_ids" }), name, permissions, quota });
  context.output.result(key, [key.key]);
  context.output.note(`That is the key ${key.id}. It is shown only this once.`);
};

export const revoke: Action = async (context, _options, [id = ""]) => {
  await (await connect(context)).revokeKey(id);
  context.output.result({ id, revoked: true }, [`Key ${id} is revoked.`]);
};
