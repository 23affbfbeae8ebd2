/** The runs that a timing would give, as a new schedule or as an edit of a stored one. Nothing is written. */

import {
  countUnskipped,
  describeCalendar,
  type Exceptions,
  nextUnskipped,
  parseInstant,
  refuseAmbiguous,
  refuseClashes,
  resolveCalendar,
  snoozedRun,
  timingFrom,
  timingWarnings,
  unlessOverBudget,
  zoneNamedBy,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Preview, PreviewResult, UpdateSchedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { withWarnings } from "../../contract/warnings.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { findWorkflow } from "../../store/workflows/workflows.js";
import { authorize, type Call } from "../caller.js";
import { loadSchedule } from "./read.js";
import { readingOf, settingsFrom } from "./settings.js";
import { hasReadableTiming, isRetimed } from "./timing.js";
import { settingsWarnings } from "./warnings.js";

const DEFAULT_COUNT = 5;

export function previewSchedule(call: Call, { schedule_id, ...input }: Preview): Promise<PreviewResult> {
  return schedule_id ? previewEdit(call, schedule_id, input) : previewTiming(call, input);
}

/** It reads no schedule, so any valid key may call it. */
async function previewTiming(call: Call, input: Preview): Promise<PreviewResult> {
  const { defaultTimezone } = call.settings;
  const now = call.clock.now();
  const timing = timingFrom(input);
  const timezone = input.timezone ?? zoneNamedBy(input) ?? defaultTimezone;
  const after = input.after ? parseInstant(input.after, "after", { now, timezone }) : now;
  const workingDays = await findWorkingDays(call.database, [input]);
  return call.calendarBudget.forSchedule(() => {
    const options = { now: after, defaultTimezone, allowPast: after !== now, workingDays };
    const calendar = resolveCalendar(timing, { ...options, followsWorkingDays: readingOf(input) });
    if (!input.restored) {
      refuseAmbiguous(timing);
      refuseClashes(timing, calendar, after);
    }
    const count = Math.min(input.count ?? DEFAULT_COUNT, input.max_runs ?? Infinity);
    const next = listRuns({ calendar, skips: null, snoozed_until: null }, after, count).map((run) => iso(run));
    const preview = { next, description: describeCalendar(calendar), timezone: calendar.timezone };
    return withWarnings(preview, timingWarnings(timing, calendar, after));
  });
}

/** A preview of the bare timing would count a delay, an interval or a fortnight from now again. An edit does not. */
async function previewEdit(call: Call, id: number, { after, count, ...edit }: Preview): Promise<PreviewResult> {
  const current = await loadSchedule(call, authorize(call, "schedules:read"), { id: String(id) });
  const edited = await withEdit(call, current, edit);
  const { calendar } = edited;
  const now = call.clock.now();
  const timezone = calendar.timezone ?? call.settings.defaultTimezone;
  const from = Math.max(after ? parseInstant(after, "after", { now, timezone }) : now, now);
  return call.calendarBudget.forSchedule(() => {
    const runs = hasReadableTiming(edited) ? runsAfterEdit(current, edited, now, from, count ?? DEFAULT_COUNT) : [];
    const next = runs.map((run) => iso(run));
    const preview = { next, description: describeCalendar(calendar), timezone: calendar.timezone };
    return withWarnings(preview, settingsWarnings(edit, edited, now, current));
  });
}

function runsAfterEdit(
  current: ScheduleRow,
  edited: ScheduleSettings,
  now: number,
  after: number,
  count: number,
): number[] {
  const { calendar } = edited;
  // A one-off's new time withdraws its snooze, as close_old_timing does in write_schedules.sql.
  const isOneOff = calendar.kind === "once" || current.calendar.kind === "once";
  const snoozed_until = isOneOff && isRetimed(current.calendar, calendar) ? null : current.snoozed_until;
  const exceptions = { calendar, skips: current.skips, snoozed_until };
  const left = runsLeft(current, edited);
  const passed = left === Infinity ? 0 : countUnskipped(exceptions, now, after);
  const runs = listRuns(exceptions, after, Math.min(count, left - passed));
  const snooze = snoozedRun(exceptions);
  return snooze !== null && snooze > after ? [snooze, ...runs].slice(0, count) : runs;
}

function listRuns(exceptions: Exceptions, after: number, count: number): number[] {
  const runs = unlessOverBudget(() => {
    const found: number[] = [];
    while (found.length < count) {
      const next = nextUnskipped(exceptions, found.at(-1) ?? after);
      if (next === null) break;
      found.push(next);
    }
    return found;
  });
  if (runs) return runs;
  const reason = `${count} occurrences of this timing take too much work to find. Ask for fewer.`;
  throw new TicklessError("invalid_input", reason, "count");
}

/** How many more occurrences `max_runs` lets a schedule send under these settings. */
export function runsLeft({ run_count }: ScheduleRow, { calendar, max_runs }: ScheduleSettings): number {
  return max_runs === null || calendar.kind === "once" ? Infinity : max_runs - run_count;
}

/** The settings that a PATCH would store. */
export async function withEdit(call: Call, current: ScheduleRow, input: UpdateSchedule): Promise<ScheduleSettings> {
  const identity = pick(current, ["workflow_id", "key", ...SCOPE_FIELDS]);
  const workingDays = await findWorkingDays(call.database, [input, current.timing]);
  const options = { now: call.clock.now(), workingDays, defaultTimezone: call.settings.defaultTimezone };
  const workflow = await findWorkflow(call.database, input.workflow_id ?? current.workflow_id);
  return settingsFrom(identity, input, { ...options, defaults: workflow?.defaults ?? null }, current, "patch");
}
