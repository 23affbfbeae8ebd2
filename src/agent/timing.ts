/** Where a model means something else by a timing than a program on REST would. */

import { DAY, instantOf, type Moment, readMoment, splitZonePrefix } from "../calendar/index.js";
import type { ToolFields } from "../contract/agent-tool-input.js";
import { TicklessError } from "../contract/errors.js";
import type { Schedule, timingFields, UpdateSchedule } from "../contract/schedules.js";
import { isSameJson } from "../core/json.js";
import { iso } from "../core/time.js";
import type { Context } from "./context.js";
import { plainTime } from "./day-words.js";
import { atTimeOfDay } from "./move-time.js";
import { showTime } from "./show.js";
import { cronOfTask, momentOf, repeats } from "./task-timing.js";

type Timing = Pick<UpdateSchedule, Exclude<keyof typeof timingFields, "on_day_off" | "allowed_hours"> | "max_runs">;

export function timingToCreate(fields: ToolFields, context: Context): Timing {
  const timing = readTiming(fields, context);
  if (!timing.run_at && !hasRule(timing)) {
    const remedy = 'Give a delay ("30m") or a local time ("08:00"). To repeat, add frequency, or use custom_cron.';
    throw new TicklessError("invalid_input", `is missing. ${remedy}`, "run_at");
  }
  refuseStaleStart(momentOf(timing.run_at ?? timing.start_at), context);
  return { ...timing, timezone: context.zone };
}

export async function timingToUpdate(fields: ToolFields, task: Schedule, context: Context): Promise<Timing> {
  const timing = readTiming(fields, context);
  // A model speaks in the tool's zone, whatever the task's own. A person who names no zone means the task's.
  const isNewTime = Boolean(
    fields.run_at || fields.custom_cron || (fields.rrule && /BYHOUR|DTSTART/i.test(fields.rrule)),
  );
  const needsZone = task.timezone === null && Object.values(timing).some(Boolean);
  if (needsZone || (isNewTime && context.mode === "llm")) timing.timezone ??= context.zone;
  // The start of an rrule or an interval would bound whatever takes its place.
  if ((task.rrule && hasRule({ ...timing, rrule: null })) || (task.every && hasRule({ ...timing, every: null })))
    timing.start_at ??= null;
  if (timing.frequency === "once") Object.assign(timing, { start_at: null, end_at: null });
  refuseStaleStart(momentOf(timing.start_at), context);
  const moment = momentOf(timing.run_at);
  if (!moment) return timing;

  const isOnce = timing.frequency === "once" || !(hasRule(timing) || repeats(task));
  if (moment.form === "timeOfDay" && (isOnce || !hasRule(timing))) {
    const moved = atTimeOfDay(task, moment.value, isOnce, {
      ...context,
      zone: timing.timezone ?? task.timezone ?? "UTC",
    });
    if (moved) return { ...timing, run_at: undefined, ...moved };
  }
  if (!hasRule(timing)) refuseLoneTime(task, moment, context);
  if (!isSameJson(moment, momentOf(task.run_at))) {
    refuseStaleStart(moment, context);
    return timing;
  }
  // To REST, the same run_at again is no change. Here "30m" always counts from now, by the scheduler's clock.
  if (moment.form !== "delay" && !(moment.form === "timeOfDay" && isOnce)) return timing;
  const timezone = timing.timezone ?? task.timezone;
  const calendar_id = timing.calendar_id === undefined ? task.calendar_id : timing.calendar_id;
  const countsBy = moment.workingDays === undefined ? {} : { calendar_id };
  const { next } = await context.backend.previewSchedule({ run_at: timing.run_at, timezone, ...countsBy });
  return { ...timing, run_at: next[0] };
}

function hasRule({ frequency, custom_cron, rrule, every }: Timing): boolean {
  return Boolean(frequency || custom_cron || rrule || every);
}

/** A new time with no rule beside it, for a task that repeats. */
function refuseLoneTime(task: Schedule, moment: Moment, { mode }: Context): void {
  const endsRule = cronOfTask(task) || task.every || task.rrule;
  if (!endsRule && !(repeats(task) && moment.form === "delay" && mode === "llm")) return;
  const effect = endsRule ? "make a one-off of" : "move every run of";
  const remedy = "For one run at that time, use snooze_task. To change the rule, send it too (frequency once ends it).";
  throw new TicklessError(
    "invalid_input",
    `alone would ${effect} a task that repeats: ${task.description}. ${remedy}`,
    "run_at",
  );
}

/** A time in the tool's zone as REST reads it in any other. A delay is left to the scheduler's clock. */
export function localTime(text: string, context: Context): string {
  const { zone, now } = context;
  const plain = plainTime(text, context);
  const moment = readMoment(plain, "run_at");
  return moment.form === "delay" ? plain : iso(instantOf(moment, "run_at", now(), zone));
}

/** Models add a Z out of habit. It is honoured, and pointed out. */
export function offsetWarning({ run_at }: ToolFields, { mode, zone }: Context): string {
  if (mode === "manual" || zone === "UTC" || !/\d ?(z|utc|gmt|\+00:?00)\s*$/i.test(run_at ?? "")) return "";
  return ` run_at was read as UTC. If you meant that time in ${zone}, update the task with no Z or offset.`;
}

function readTiming(fields: ToolFields, context: Context): Timing {
  const { frequency, custom_cron, rrule, every, timezone } = fields;
  for (const field of ["run_at", "custom_cron"] as const) {
    if (splitZonePrefix(fields[field] ?? "").zone === undefined) continue;
    const remedy = context.mode === "llm" ? `give the local time in ${context.zone}` : "give the zone in timezone";
    throw new TicklessError("invalid_cron", `cannot name a zone. Remove the prefix, and ${remedy}.`, field);
  }
  const orNone = (text: string | undefined): string | null | undefined =>
    /^\s*none\s*$/i.test(text ?? "") ? null : text;
  const time = fields.run_at && plainTime(fields.run_at, context);
  return {
    ...(rrule || every ? { run_at: undefined, start_at: time } : { run_at: time }),
    // Beside an rrule or an interval, models name the nearest frequency too.
    frequency: rrule || every ? undefined : frequency,
    custom_cron,
    rrule,
    every,
    timezone,
    end_at: orNone(fields.end_at && plainTime(fields.end_at, context)),
    max_runs: fields.max_runs === 0 ? null : fields.max_runs,
    calendar_id: orNone(fields.calendar_id),
  };
}

/**
 * REST lets a frequency start in the past. From a model, a start that is over a day old is a guessed date,
 * and would repeat on the wrong weekday.
 */
function refuseStaleStart(moment: Moment | undefined, { mode, now, zone }: Context): void {
  if (!moment || moment.form === "delay" || mode === "manual") return;
  const start = instantOf(moment, "run_at", now(), zone);
  if (start >= now() - DAY) return;
  const reason = `${showTime(start, zone)} is in the past. Give a later time, or a delay like 30m.`;
  throw new TicklessError("time_in_past", reason, "run_at");
}
