/** The refusals that several writes of schedules share. */
import { quote, TicklessError } from "../../contract/errors.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { isRefusal } from "../../store/inbox.js";
import { findByKeys } from "../../store/schedules/by-key.js";
import type { ScheduleName, ScheduleRow } from "../../store/schedules/read.js";
import { findWorkflow } from "../../store/workflows/workflows.js";
import { type Call, mayUseWorkflow } from "../caller.js";
import { afterInbox } from "../inbox/catch-up.js";

export const NAME_FIELDS = ["key", ...SCOPE_FIELDS] as const;

/** The fields by which a write found its schedule, and was allowed to change it. */
export function fixedFields({ caller }: Call): string[] {
  return caller.scope.workflow_ids ? [...NAME_FIELDS, "workflow_id"] : [...NAME_FIELDS];
}

/** It names the schedule that has the key, unless the caller may not see that schedule's workflow. */
export function keyTaken({ caller }: Call, { id, workflow_id }: ScheduleRow): TicklessError {
  const reason = mayUseWorkflow(caller.scope, workflow_id)
    ? `belongs to schedule ${id} of the workflow ${quote(workflow_id)}, and workflows share one set of keys. Choose another, or change that schedule with PATCH /schedules/${id}.`
    : "another schedule has it. Choose another.";
  return new TicklessError("conflict", reason, "key");
}

export async function requireFreeKey(call: Call, name: ScheduleName): Promise<void> {
  if (name.key === null) return;
  const [holder] = await afterInbox(call, { keys: [name.key] }, (database) =>
    findByKeys(database, call.clock.now(), [pick(name, NAME_FIELDS)]),
  );
  if (holder) throw keyTaken(call, holder);
}

export function refuseDeclared({ app }: ScheduleRow): void {
  if (!app) return;
  const reason = `The app ${quote(app)} declares this schedule. Change it in that app's code, or pause it here.`;
  throw new TicklessError("declared_schedule", reason);
}

export function refuseFinished({ state }: ScheduleRow, done: string): void {
  if (state === "active" || state === "paused") return;
  throw new TicklessError("wrong_state", `The schedule is ${state}, so it cannot be ${done}. Create a new one.`);
}

/** Refuses to add a run that could never be sent. A workflow cannot be deleted while the schedule is known to be live. */
export async function requireRunnable(
  { database }: Call,
  schedule: Pick<ScheduleRow, "calendar" | "workflow_id"> & Partial<Pick<ScheduleRow, "state">>,
): Promise<void> {
  if (isRefusal(schedule)) {
    const reason =
      "This only records a refused call from an app's transaction, so it cannot run. Correct the call, and make it again.";
    throw new TicklessError("wrong_state", reason);
  }
  const { state, workflow_id } = schedule;
  if (state === "active" || state === "paused" || (await findWorkflow(database, workflow_id))) return;
  const reason = `Its workflow ${quote(workflow_id)} has been deleted, so it cannot run. Create the workflow again first.`;
  throw new TicklessError("wrong_state", reason);
}

export function unreadableTiming(done: string): TicklessError {
  const reason = `This release cannot read the schedule's timing, so it cannot be ${done}. Give it a new timing with PATCH /schedules/:id.`;
  return new TicklessError("wrong_state", reason);
}
