import { quote, TicklessError } from "../contract/errors.js";
import type { CreateSchedule, Schedule } from "../contract/schedules.js";
import { canonicalJson } from "../core/json.js";
import type { Context } from "./context.js";

const MERGE_FOR_SECS = 60;
const MAX_REMAKES = 3;
const MAX_CALENDARS_NAMED = 20;

/**
 * Models and their frameworks repeat calls, so identical creates within a minute make one task.
 * Once that task has been stopped, changed or deleted, the same create is meant anew.
 */
export async function createOnce(body: CreateSchedule, { backend }: Context): Promise<Schedule> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonicalJson(body)));
  const name = btoa(String.fromCharCode(...new Uint8Array(digest)));
  for (let remakes = 0; remakes < MAX_REMAKES; remakes++) {
    try {
      const task = await backend.createSchedule(body, { key: `tool-${remakes}-${name}`, secs: MERGE_FOR_SECS });
      if (isAsMade(task)) return task;
    } catch (error) {
      if (!(error instanceof TicklessError && error.field === "Idempotency-Key")) throw error;
    }
  }
  return backend.createSchedule(body);
}

function isAsMade({ status, created_at, updated_at }: Schedule): boolean {
  if (status === "completed" || status === "failed") return true;
  return status !== "cancelled" && status !== "paused" && updated_at === created_at;
}

/** A model has no other way to learn which calendars there are. */
export async function withCalendarsNamed(write: Promise<Schedule>, { backend }: Context): Promise<Schedule> {
  try {
    return await write;
  } catch (error) {
    if (!(error instanceof TicklessError && error.code === "unknown_calendar")) throw error;
    const ids = (await backend.listCalendars()).calendars.slice(0, MAX_CALENDARS_NAMED).map(({ id }) => quote(id));
    const remedy =
      ids.length > 0
        ? `Use one of ${ids.join(", ")}.`
        : "There is none: tell the user that holidays are not known here.";
    throw new TicklessError("unknown_calendar", `is not a calendar. ${remedy}`, "calendar_id");
  }
}
