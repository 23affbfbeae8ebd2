import { connect } from "../connection.js";
import type { Action } from "../context.js";

/** Goes through the deployment, since the database records that deployment's address. */
export const runAdopt: Action = async (context) => {
  const adoption = await (await connect(context)).adoptDatabase();
  const outcome = adoption.was_copy
    ? "is now the original, and its webhooks are being sent"
    : "is the original already, so nothing changed";
  context.output.result(adoption, [`The database at ${adoption.database} ${outcome}.`]);
};
