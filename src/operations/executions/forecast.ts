/** What a button would really do, so that the dashboard promises no run that the engine would not send. */
import * as store from "../../store/executions/forecast.js";
import { authorize, type Call } from "../caller.js";
import { loadSchedule, type ScheduleRef } from "../schedules/read.js";

export type HeldRuns = store.HeldRuns;

/** What a manual run would do because of the schedule's overlap rule. Null if nothing is in its way. */
export async function consequenceOfTrigger(call: Call, ref: ScheduleRef): Promise<"skipped" | "waits" | null> {
  const { id, overlap } = await loadSchedule(call, authorize(call, "schedules:write"), ref);
  if (overlap === "allow" || !(await store.wouldOverlap(call.database, call.clock.now(), id))) return null;
  return overlap === "skip" ? "skipped" : "waits";
}

export function forecastResume(call: Call, workflowId: string): Promise<HeldRuns> {
  authorize(call, "workflows:write");
  return store.forecastHeldRuns(call.database, call.clock.now(), workflowId);
}
