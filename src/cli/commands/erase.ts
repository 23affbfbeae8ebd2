import { connect } from "../connection.js";
import { type Action, CommandError, EXIT } from "../context.js";
import { fieldsOf } from "../fields.js";
import { printable } from "../output.js";

export const runErase: Action = async (context, { yes, allTenants, ...options }) => {
  const scope = fieldsOf(options);
  const names = Object.entries(scope).map(([field, id]) => `${field.replace("_id", "")} ${JSON.stringify(id)}`);
  if (names.length === 0) throw new CommandError("Say what to erase: give --tenant-id, --workspace-id or --user-id.");
  const subject = names.join(", ") + (allTenants ? ", under every tenant" : "");
  const client = await connect(context);
  if (!yes) {
    const question = `Erase all schedules, history and API keys of ${subject}? This cannot be undone. Type yes: `;
    const answer = await context.ask?.(printable(question));
    if (answer?.trim().toLowerCase() !== "yes") {
      throw new CommandError(
        "Nothing was erased. Answer yes, or give --yes in a script.",
        "not_confirmed",
        EXIT.failed,
      );
    }
  }
  const result = await client.erase({ ...scope, all_tenants: allTenants });
  context.output.result(result, [`Erased ${result.count} ${result.count === 1 ? "record" : "records"} of ${subject}.`]);
};
