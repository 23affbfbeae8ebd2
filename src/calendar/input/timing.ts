// From the fields of a request to a complete timing.
import { TIMING_FIELDS } from "../../contract/vocabulary.js";
import { splitZonePrefix } from "../cron/syntax.js";
import { readRecurrence } from "../rrule/lines.js";
import type { Calendar, Timing } from "../types.js";

export type TimingInput = { [Field in keyof Timing]?: string | number | string[] | null };

/** An epoch may come as a number, and an rrule as an array of lines. */
export function timingFrom(input: TimingInput): Timing {
  const given = TIMING_FIELDS.filter((field) => input[field] !== undefined && input[field] !== null);
  return Object.fromEntries(given.map((field) => [field, [input[field]].flat().join("\n")]));
}

/** The zone that a rule gives itself, with a `CRON_TZ=` prefix or a TZID. */
export function zoneNamedBy(input: TimingInput): string | undefined {
  const { cron, custom_cron, run_at, rrule } = timingFrom(input);
  return rrule?.trim() ? readRecurrence(rrule).zone : splitZonePrefix(cron || custom_cron || run_at || "").zone;
}

/** A new way of timing replaces the old one, except that a frequency and its `run_at` can change separately. */
export function patchTiming(current: { timing: Timing; calendar: Calendar }, patch: TimingInput): TimingInput {
  const { cron, run_at, frequency, custom_cron, every, rrule, ...rest } = current.timing;
  const { rrule: newRrule } = timingFrom(patch);
  let kept: TimingInput = { cron, run_at, frequency, custom_cron, every, rrule };
  if (patch.cron || patch.every || newRrule) kept = {};
  else if (patch.custom_cron) kept = { frequency: frequency && "custom" };
  else if (patch.frequency === "custom") kept = { custom_cron };
  else if (patch.frequency) kept = frequency || current.calendar.kind === "once" ? { run_at } : {};
  else if (patch.run_at) kept = frequency === "custom" ? {} : { frequency };
  if (zoneNamedBy(patch)) kept.timezone = undefined;
  if (patch.calendar_id !== undefined && !patch.calendar_id) kept.on_day_off = undefined;
  const given = TIMING_FIELDS.filter((field) => patch[field] !== undefined).map((field) => [field, patch[field]]);
  return { ...rest, ...kept, ...Object.fromEntries(given) };
}
