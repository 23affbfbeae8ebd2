/** What a change would do, for a form that tells the person first. */

import {
  describeCalendar,
  type Exceptions,
  nextUnskipped,
  snoozedRun,
  timingWarnings,
  unlessOverBudget,
  withinScheduleBudget,
} from "../../calendar/index.js";
import type { CreateSchedule, PreviewResult, Schedule, UpdateSchedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { withWarnings } from "../../contract/warnings.js";
import { isSameJson, pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import { findReceipt } from "../../store/idempotency.js";
import { findByKeys } from "../../store/schedules/by-key.js";
import { findHeldWork } from "../../store/schedules/pauses.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { findWorkflow } from "../../store/workflows/workflows.js";
import { authorize, type Call, scopeWithin } from "../caller.js";
import { keyTaken } from "./checks.js";
import { movedIntoPast } from "./daily-edits.js";
import { presentSchedule } from "./present.js";
import { loadSchedule, type ScheduleRef } from "./read.js";
import { settingsFrom } from "./settings.js";
import { hasReadableTiming } from "./timing.js";

/** The schedule ends for good, or a run is sent at once. */
type Consequence = "ends" | "fires";
/** What the times of a timing came to when it was set. */
export type Instants = Partial<Record<"run_at" | "start_at" | "end_at", number | null>>;

const PREVIEWED = 5;
const AT_ONCE_MS = 2000;
const NO_EXCEPTIONS = { skips: null, snoozed_until: null };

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
  return { schedule: presentSchedule(row), instants };
}

/** What would fire after an edit. A preview of the bare timing would count a delay or an interval from now again. */
export async function previewEdit(call: Call, ref: ScheduleRef, input: UpdateSchedule): Promise<PreviewResult> {
  const current = await load(call, ref);
  const edited = await withEdit(call, current, input);
  const next = firesAhead(call, current, edited, PREVIEWED, current).map((instant) => iso(instant));
  const { timing, calendar } = edited;
  const warnings = hasReadableTiming(edited) ? timingWarnings(timing, calendar, call.clock.now()) : [];
  return withWarnings({ next, description: describeCalendar(calendar), timezone: calendar.timezone }, warnings);
}

export async function consequenceOfEdit(
  call: Call,
  ref: ScheduleRef,
  input: UpdateSchedule,
): Promise<Consequence | "misses" | null> {
  const current = await load(call, ref);
  const edited = await withEdit(call, current, input);
  const [next] = firesAhead(call, current, edited, 1);
  if (next === undefined && mayFireAgain(call, current)) return "ends";
  const isMoved = edited.calendar.kind === "once" && !isSameJson(edited.calendar, current.calendar);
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

async function withEdit(call: Call, current: ScheduleRow, input: UpdateSchedule): Promise<ScheduleSettings> {
  const identity = pick(current, ["workflow_id", "key", ...SCOPE_FIELDS]);
  const workingDays = await findWorkingDays(call.database, [input, current.timing]);
  const options = { now: call.clock.now(), workingDays, defaultTimezone: call.settings.defaultTimezone };
  const workflow = await findWorkflow(call.database, input.workflow_id ?? current.workflow_id);
  return settingsFrom(identity, input, { ...options, defaults: workflow?.defaults ?? null }, current, "patch");
}

function mayFireAgain(call: Call, current: ScheduleRow): boolean {
  return unlessOverBudget(() => firesAhead(call, current, current, 1).length > 0) ?? true;
}

function firesAhead(
  { clock }: Call,
  current: ScheduleRow,
  settings: ScheduleSettings,
  count: number,
  { skips, snoozed_until }: Omit<Exceptions, "calendar"> = NO_EXCEPTIONS,
): number[] {
  if (!hasReadableTiming(settings)) return [];
  const { calendar, max_runs } = settings;
  const left = max_runs === null || calendar.kind === "once" ? count : max_runs - current.run_count;
  const fires: number[] = [];
  withinScheduleBudget(() => {
    while (fires.length < Math.min(count, left)) {
      const next = nextUnskipped({ calendar, skips, snoozed_until }, fires.at(-1) ?? clock.now());
      if (next === null) break;
      fires.push(next);
    }
  });
  const snooze = snoozedRun({ calendar, skips, snoozed_until });
  return snooze === null ? fires : [snooze, ...fires].slice(0, count);
}
