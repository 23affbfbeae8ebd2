/** What `paused` and the read-only `status` mean in a create, an upsert or a PATCH. */

import { TicklessError } from "../../contract/errors.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { ScheduleChange } from "../../store/schedules/write.js";
import { planEdit, planStop } from "./plans.js";
import { statusOf } from "./present.js";
import { refuseChangeOfSequence } from "./sequences.js";
import { ifPastOf, type ScheduleInput } from "./settings.js";

/** A copy that was read earlier may hold any of these, since a schedule moves between them by itself. */
const GOING = ["pending", "running", "active"];

/**
 * Refuses a `status` that asks for a stop or a start, which would not happen. One that tells how the schedule stands,
 * before or after the write, passes, so that what was read can be sent back.
 */
export function refuseStatus({ status, paused }: ScheduleInput, current?: ScheduleRow): void {
  if (status === undefined || status === null) return;
  const word = typeof status === "string" ? status.trim().toLowerCase() : "";
  const before = current && statusOf(current);
  const after = typeof paused === "boolean" || !before ? (paused ? "paused" : "pending") : before;
  const matches = (actual = ""): boolean =>
    GOING.includes(actual) ? GOING.includes(word) : word !== "" && word === actual;
  if (!matches(before) && !matches(after)) throw statusIsReadOnly(word);
}

/** Refuses a PATCH that holds only a `status`, unless the schedule has exactly that one. */
export function refuseLoneStatus({ status }: ScheduleInput, current: ScheduleRow): void {
  const word = typeof status === "string" ? status.trim().toLowerCase() : "";
  if (status !== null && word !== statusOf(current)) throw statusIsReadOnly(word);
}

function statusIsReadOnly(word: string): TicklessError {
  let remedy = 'To cancel, use DELETE /schedules/:id. To pause, send "paused": true or use POST /schedules/:id/pause.';
  if (word === "paused") remedy = 'Send "paused": true, or use POST /schedules/:id/pause.';
  else if (word === "running")
    remedy = 'To run it now, use POST /schedules/:id/trigger. To resume it, send "paused": false.';
  else if (GOING.includes(word)) remedy = 'Send "paused": false, or use POST /schedules/:id/resume.';
  return new TicklessError("invalid_input", `is read-only, so leave it out. ${remedy}`, "status");
}

/** An edit, and the pause or the resume that comes with it. The settings in between never fire. */
export interface Update {
  changes: ScheduleChange[];
  /** The schedule as the changes leave it, if it must then be resumed. */
  toResume?: ScheduleRow;
}

/** `reliesOn` is as in `planEdit`. A request that says whether the schedule is paused relies on all of it. */
export function planUpdate(
  current: ScheduleRow,
  wanted: ScheduleSettings,
  input: ScheduleInput,
  now: number,
  reliesOn: string[],
): Update {
  const { revision } = current;
  const restartsRun = current.is_in_sequence && input.if_exists === "restart";
  if (!restartsRun) refuseChangeOfSequence(current, wanted);
  const options = {
    restartsRun,
    ifPast: ifPastOf(input),
    reliesOn: typeof input.paused === "boolean" ? undefined : reliesOn,
  };
  if (input.paused === true && (current.state === "active" || current.paused_in_bulk)) {
    const paused: ScheduleRow = { ...current, state: "paused", revision: revision + 1, next_occurrence: null };
    const edit = planEdit(paused, wanted, now, options);
    return { changes: [{ ...planStop(current, "pause", now), revision }, ...(edit ? [edit] : [])] };
  }
  const edit = planEdit(current, wanted, now, options);
  const changes = edit ? [edit] : [];
  if (input.paused !== false || current.state !== "paused") return { changes };
  return { changes, toResume: { ...current, ...wanted, revision: revision + changes.length } };
}

/** The resume does with a time that has passed what the edit was asked to do. */
export function thenResume({ changes }: Update, resumes: ScheduleChange[]): ScheduleChange[] {
  return [...changes, ...resumes.map((resume) => ({ ...resume, if_past: changes[0]?.if_past }))];
}
