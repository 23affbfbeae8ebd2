import type { ToolSetup } from "../contract/agent-tool.js";
import type { ToolAnswer } from "../contract/agent-tool-answers.js";
import { perform } from "./actions.js";
import type { Backend, Context } from "./context.js";
import { readCall } from "./read-call.js";
import { toToolError } from "./refusals.js";
import { showTime } from "./show.js";

export type { Backend } from "./context.js";
export { readPins } from "./pins.js";

export type Execute = (input: unknown) => Promise<ToolAnswer>;

/** The tool's logic. The function that it returns throws nothing but a ScheduleToolError. */
export function createExecute(setup: ToolSetup, backend: Backend, now: () => number): Execute {
  let hostZone = setup.pins.timezone;

  return async (input) => {
    const context: Context = { ...setup, backend, now, zone: hostZone ?? "UTC" };
    try {
      // A preview names the deployment's default zone, reads no schedule and is open to every key.
      hostZone ??= (await backend.previewSchedule({ run_at: "1h" })).timezone ?? "UTC";
      context.zone = hostZone;
      const { action, fields, unused } = readCall(input, context);
      context.zone = fields.timezone ?? hostZone;
      const { message, ...details } = await perform(action, fields, context);
      const note = unused.length > 0 ? ` Ignored, since ${action} has no use for it: ${unused.join(", ")}.` : "";
      return { message: message + note, now: showTime(now(), context.zone), timezone: context.zone, ...details };
    } catch (error) {
      throw toToolError(error, context);
    }
  };
}
