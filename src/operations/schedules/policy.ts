// A schedule's label, tags and policy, from a caller's input, its workflow's defaults and what is stored.
import { type CreateSchedule, READ_ONLY_FIELDS } from "../../contract/schedules.js";
import type { PolicyDefaults } from "../../contract/workflows.js";
import { DEFAULT_PLAIN_SETTINGS, FORMER_MAX_RETRIES, overlay } from "../../core/defaults.js";
import type { PlainSettings, ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";

/**
 * The workflow's `defaults` fill what a create or an upsert leaves out, and what a PATCH sets to null. Null in a create
 * is Tickless's own default, or an export could not say "no limit" under a workflow that has one.
 */
export function plainSettingsFrom(
  input: CreateSchedule,
  defaults: PolicyDefaults | null,
  current: ScheduleRow | undefined,
  mode: "replace" | "patch",
): PlainSettings & Pick<ScheduleSettings, "automatic_retries"> {
  // The sync or the upsert that stored the former default says nothing new by leaving the field out again.
  const keepsFormerDefault =
    mode === "replace" && current?.automatic_retries === null && current.max_retries === FORMER_MAX_RETRIES;
  const filling = { ...(keepsFormerDefault && { max_retries: FORMER_MAX_RETRIES }), ...defaults };
  const fallback = overlay<PlainSettings>(DEFAULT_PLAIN_SETTINGS, undefined, filling);
  const plain =
    mode === "patch"
      ? overlay<PlainSettings>(fallback, current, withoutEchoedNulls(input, current))
      : overlay<PlainSettings>(DEFAULT_PLAIN_SETTINGS, fallback, input);
  if (current?.max_retries === plain.max_retries) return { ...plain, automatic_retries: current.automatic_retries };
  // An export does not tell a 3 that was chosen from the former default.
  const mayBeFormerDefault = input.restored && plain.max_retries === FORMER_MAX_RETRIES;
  return { ...plain, automatic_retries: mayBeFormerDefault ? null : plain.max_retries === null };
}

/** In a body that was read and sent back, a null that the schedule has already does not ask for the workflow's default. */
function withoutEchoedNulls(input: CreateSchedule, current: ScheduleRow | undefined): CreateSchedule {
  if (READ_ONLY_FIELDS.every((field) => input[field] === undefined)) return input;
  const isEcho = ([field, value]: [string, unknown]): boolean =>
    value === null && current?.[field as keyof PlainSettings] === null;
  return Object.fromEntries(Object.entries(input).filter((entry) => !isEcho(entry)));
}
