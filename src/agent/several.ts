/** Pausing, resuming or cancelling several tasks in one call. */

import type { ToolAnswer } from "../contract/agent-tool-answers.js";
import { TicklessError } from "../contract/errors.js";
import type { Schedule } from "../contract/schedules.js";
import type { Context } from "./context.js";
import { loadTask, pinnedScope } from "./pins.js";
import { summarizeTask } from "./present.js";
import { reword } from "./refusals.js";

export type Stop = "pauseSchedule" | "resumeSchedule" | "cancelSchedule";

export async function changeSeveral(
  ids: number[],
  done: string,
  method: Stop,
  context: Context,
): Promise<Pick<ToolAnswer, "message" | "tasks">> {
  // A wrong id means that the model has misread its list, so the other ids are in doubt too, and nothing is changed.
  for (const id of ids) await loadTask(id, context);
  const changed: Schedule[] = [];
  const failures: string[] = [];
  for (const id of ids) {
    try {
      changed.push(await context.backend[method](id, pinnedScope(context)));
    } catch (error) {
      const isOfThisTask = error instanceof TicklessError && (error.status === 409 || error.code === "busy");
      if (changed.length === 0 && !isOfThisTask) throw error;
      failures.push(` Task ${id} failed: ${reword(error, context)}`);
    }
  }
  if (changed.length === 0) throw new TicklessError("wrong_state", `No task was changed.${failures.join("")}`);
  const names = changed.map(({ id }) => id).join(", ");
  return {
    message: `${done} ${changed.length} of ${ids.length} tasks: ${names}.${failures.join("")}`,
    tasks: changed.map((task) => summarizeTask(task, context)),
  };
}
