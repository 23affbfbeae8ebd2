import { quote } from "../../contract/errors.js";
import { connect } from "../connection.js";
import type { Action } from "../context.js";
import { fieldsOf } from "../fields.js";

export const signal: Action = async (context, { data, executionId, ...scope }, [id = "", name = ""]) => {
  const client = await connect(context);
  const receipt = await client.sendSignal(id, { name, data, execution_id: executionId }, fieldsOf(scope));
  const line = `Schedule ${receipt.schedule_id} has the signal ${quote(receipt.name)}, and keeps it until a wait takes it.`;
  context.output.result(receipt, [line]);
};

export const wake: Action = async (context, { step }, [id = ""]) => {
  const execution = await (await connect(context)).wakeExecution(id, { name: step });
  context.output.result(execution, [`Execution ${execution.id} goes on now, unless a pause or its hours hold it.`]);
};
