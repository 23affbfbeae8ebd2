/** What a change would do, for a form that tells the person first. */

import { nextOccurrence, unlessOverBudget } from "../../calendar/index.js";
import type { CreateSchedule, Schedule, UpdateSchedule } from "../../contract/schedules.js";
import { isSameJson } from "../../core/json.js";
import { findReceipt } from "../../store/idempotency.js";
import { findByKeys } from "../../store/schedules/by-key.js";
import { findHeldWork } from "../../store/schedules/pauses.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { authorize, type Call, scopeWithin } from "../caller.js";
import { keyTaken } from "./checks.js";
import { movedIntoPast } from "./daily-edits.js";
import { presentSchedule } from "./present.js";
import { runsLeft, withEdit } from "./preview.js";
import { loadSchedule, type ScheduleRef } from "./read.js";
import { hasReadableTiming } from "./timing.js";

/** The schedule ends for good, or a run is sent at once. */
type Consequence = "ends" | "fires";
/** What the times of a timing came to when it was set. */
export type Instants = Partial<Record<"run_at" | "start_at" | "end_at", number | null>> & { timezone: string | null };

const AT_ONCE_MS = 2000;

export async function getScheduleToEdit(
  call: Call,
  ref: ScheduleRef,
): Promise<{ schedule: Schedule; instants: Instants }> {
  const row = await load(call, ref);
  const { calendar } = row;
  const instants =
    calendar.kind === "once"
      ? { run_at: calendar.at }
      : {
          run_at: calendar.kind === "cron" ? calendar.firstAt : null,
          start_at: calendar.startAt,
          end_at: calendar.endAt,
        };
  return { schedule: presentSchedule(row), instants: { ...instants, timezone: calendar.timezone } };
}

export async function consequenceOfEdit(
  call: Call,
  ref: ScheduleRef,
  input: UpdateSchedule,
): Promise<Consequence | "misses" | null> {
  const current = await load(call, ref);
  const edited = await withEdit(call, current, input);
  const next = occurrenceAhead(call, current, edited);
  if (next === undefined && mayFireAgain(call, current)) return "ends";
  const isMoved = !isSameJson(edited.calendar, current.calendar);
  if (isMoved && current.state === "active" && (next ?? 0) <= call.clock.now() + AT_ONCE_MS) return "fires";
  if (hasReadableTiming(current) && movedIntoPast(current, edited.calendar, call.clock.now()).length > 0)
    return "misses";
  const parked = current.last_execution?.parked;
  const isReleased = parked === "overlap" ? edited.overlap === "allow" : !!(input.workflow_id || input.url);
  return parked && parked !== "paused" && isReleased ? "fires" : null;
}

/** "releases" means that runs which the pause has held are sent at once. */
export async function consequenceOfResume(call: Call, ref: ScheduleRef): Promise<Consequence | "releases" | null> {
  const current = await load(call, ref);
  const isStopped = current.state === "paused" || current.state === "failed";
  if (!isStopped || !hasReadableTiming(current)) return null;
  const work = await findHeldWork(call.database, call.clock.now(), current.id);
  if (work?.due) return "releases";
  if (!work || mayFireAgain(call, current)) return null;
  if (current.calendar.kind === "once" && !work.has_its_run) return "fires";
  return work.held > 0 ? null : "ends";
}

/** Creating with a live key replaces that schedule, which nobody who fills in a blank form means to do. */
export async function requireUnusedKey(call: Call, input: CreateSchedule): Promise<void> {
  const scope = authorize(call, "schedules:write");
  if (!input.key) return;
  const { clock, database, idempotency } = call;
  const name = { key: input.key, ...scopeWithin(scope, input) };
  const [holder] = await findByKeys(database, clock.now(), [name]);
  if (!holder) return;
  // A form that is sent again finds the key taken by its own schedule.
  if (!idempotency || !(await findReceipt(database, clock.now(), idempotency.key))) throw keyTaken(call, holder);
}

function load(call: Call, ref: ScheduleRef): Promise<ScheduleRow> {
  return loadSchedule(call, authorize(call, "schedules:read"), ref);
}

function mayFireAgain(call: Call, current: ScheduleRow): boolean {
  return unlessOverBudget(() => occurrenceAhead(call, current, current) !== undefined) ?? true;
}

/** A skipped one counts too, because the schedule lives until then. */
function occurrenceAhead({ clock }: Call, current: ScheduleRow, settings: ScheduleSettings): number | undefined {
  if (!hasReadableTiming(settings) || runsLeft(current, settings) <= 0) return undefined;
  return nextOccurrence(settings.calendar, clock.now()) ?? undefined;
}
