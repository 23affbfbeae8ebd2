/** Where a model means something else by a timing than a program on REST would. */
import type { ToolFields } from "../../contract/agent-tool-input.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type { Schedule } from "../../contract/schedules.js";
import { readChoice } from "../calendar/choice.js";
import { instantOf, type Moment, readMoment } from "../calendar/moment.js";
import { DAY } from "../calendar/units.js";
import { isSameJson } from "../json.js";
import type { Context } from "./context.js";
import { showTime } from "./show.js";

type Timing = Pick<ToolFields, "run_at" | "frequency" | "custom_cron" | "timezone">;

export function timingToCreate(fields: ToolFields, context: Context): Timing {
  const timing = readTiming(fields, context);
  if (!timing.run_at && !timing.frequency && !timing.custom_cron) {
    const remedy = 'Give a delay ("30m") or a local time ("08:00"). To repeat, add frequency, or use custom_cron.';
    throw new TicklessError("invalid_input", `is missing. ${remedy}`, "run_at");
  }
  refuseStaleStart(momentOf(timing.run_at), context);
  return { ...timing, timezone: context.zone };
}

export async function timingToUpdate(fields: ToolFields, task: Schedule, context: Context): Promise<Timing> {
  const timing = readTiming(fields, context);
  // A model speaks in the tool's zone, whatever the task's own. A person who names no zone means the task's.
  const isNewTime = timing.run_at !== undefined || timing.custom_cron !== undefined;
  if (isNewTime && (context.mode === "llm" || task.timezone === null)) timing.timezone = context.zone;
  const moment = momentOf(timing.run_at);
  if (!moment) return timing;

  if (!timing.frequency && !timing.custom_cron && (cronOfTask(task) || task.every)) {
    const remedy = "Send the new rule as custom_cron, or add frequency (once, if it should stop repeating).";
    const reason = `alone would make a one-off of a task that repeats: ${task.description}. ${remedy}`;
    throw new TicklessError("invalid_input", reason, "run_at");
  }
  if (!isSameJson(moment, momentOf(task.run_at))) {
    refuseStaleStart(moment, context);
    return timing;
  }
  // To REST, the same run_at again is no change. Here "30m" always counts from now, by the scheduler's clock.
  const isOnce = (timing.frequency ?? task.frequency ?? "once") === "once";
  if (moment.form !== "delay" && !(moment.form === "timeOfDay" && isOnce)) return timing;
  const timezone = timing.timezone ?? task.timezone;
  const { next } = await context.backend.previewSchedule({ run_at: timing.run_at, timezone });
  return { ...timing, run_at: next[0] };
}

/** The task's cron expression, in whichever field it was given. */
export function cronOfTask({ cron, custom_cron, run_at }: Schedule): string | undefined {
  return cron || custom_cron || (run_at && !momentOf(run_at) ? run_at : undefined);
}

/** Models add a Z out of habit. It is honoured, and pointed out. */
export function offsetWarning({ run_at }: ToolFields, { mode, zone }: Context): string {
  if (mode === "manual" || zone === "UTC" || !/\d ?(z|utc|gmt|\+00:?00)\s*$/i.test(run_at ?? "")) return "";
  return ` run_at was read as UTC. If you meant that time in ${zone}, update the task with no Z or offset.`;
}

function readTiming({ run_at, frequency, custom_cron, timezone }: ToolFields, context: Context): Timing {
  for (const [field, text] of Object.entries({ run_at, custom_cron })) {
    if (!/^\s*(CRON_)?TZ\s*=/i.test(text ?? "")) continue;
    const remedy = context.mode === "llm" ? `give the local time in ${context.zone}` : "give the zone in timezone";
    throw new TicklessError("invalid_cron", `cannot name a zone. Remove the prefix, and ${remedy}.`, field);
  }
  return { run_at: run_at && withoutAdornment(run_at, context.zone), frequency, custom_cron, timezone };
}

/** A model may send a time back as the answers show it, with its weekday and zone. */
function withoutAdornment(runAt: string, zone: string): string {
  const text = runAt.replace(` (${zone})`, "").trim();
  const [, weekday, time] = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (\d{4}-.*)$/i.exec(text) ?? [];
  if (!weekday || !time) return text;
  const { form, value } = readMoment(time, "run_at");
  if (form === "instant") return text;
  const actual = new Date(value).toUTCString().slice(0, 3);
  if (actual.toLowerCase() === weekday.toLowerCase()) return time;
  throw new TicklessError("invalid_time", `${quote(time)} is a ${actual}, not a ${weekday}. Check the date.`, "run_at");
}

/** Undefined for a cron expression. */
function momentOf(runAt: string | null | undefined): Moment | undefined {
  if (!runAt?.trim()) return undefined;
  const { pattern } = readChoice({ run_at: runAt });
  return pattern.kind === "once" ? pattern.runAt : undefined;
}

/**
 * REST lets a frequency start in the past. From a model, a start that is over a day old is a guessed date,
 * and would repeat on the wrong weekday.
 */
function refuseStaleStart(moment: Moment | undefined, { mode, now, zone }: Context): void {
  if (!moment || mode === "manual") return;
  const start = instantOf(moment, "run_at", now(), zone);
  if (start >= now() - DAY) return;
  const reason = `${showTime(start, zone)} is in the past. Give a later time, or a delay like 30m.`;
  throw new TicklessError("time_in_past", reason, "run_at");
}
