import { patchTiming, type ResolveOptions, refuseAmbiguous, refuseClashes, timingFrom } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import { tooDeep } from "../../contract/parse.js";
import type { CreateSchedule } from "../../contract/schedules.js";
import { CONTENT_FIELDS, TIMING_FIELDS } from "../../contract/vocabulary.js";
import type { Content } from "../../contract/webhook.js";
import type { PolicyDefaults } from "../../contract/workflows.js";
import { EMPTY_CONTENT, overlay } from "../../core/defaults.js";
import { byteLength, isDeeperThan, isSameJson } from "../../core/json.js";
import type { ScheduleName, ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { IfPast } from "../../store/schedules/write.js";
import { plainSettingsFrom } from "./policy.js";
import { calendarFrom } from "./timing.js";

/** A create, an edit, or a declared entry. */
export type ScheduleInput = CreateSchedule;

type Identity = ScheduleName & { workflow_id: string };

/** A schedule's settings from a caller's input. `patch` keeps what the input leaves out, and `replace` resets it. */
export function settingsFrom(
  identity: Identity,
  input: ScheduleInput,
  { defaults, ...options }: ResolveOptions & { defaults: PolicyDefaults | null },
  current?: ScheduleRow,
  mode: "replace" | "patch" = "replace",
): ScheduleSettings {
  const kept = mode === "patch" ? current : undefined;
  const plain = plainSettingsFrom(input, defaults, current, mode);
  checkNamesFit({ ...identity, label: plain.label });
  const keepsContent = kept && CONTENT_FIELDS.every((field) => input[field] === undefined);
  const content = keepsContent ? kept.content : contentText(contentOf(input, kept));
  const restart = input.if_exists === "restart";
  const followsWorkingDays = readingOf(input, current);
  if (
    kept &&
    !restart &&
    followsWorkingDays === undefined &&
    TIMING_FIELDS.every((field) => input[field] === undefined)
  ) {
    return { ...identity, ...plain, content, timing: kept.timing, calendar: kept.calendar };
  }
  const timing = timingFrom(kept ? patchTiming(kept, input) : input);
  const bringsContent = !!current?.has_begun && !isSameContent(current.content, content);
  // A deploy is no request to run again.
  const intent = { restart, ifPast: ifPastOf(input), bringsRunAt: !!input.run_at && !current?.app, bringsContent };
  // A sequence that is restarted is timed like a new one-off, whatever form its run_at has.
  const calendar = calendarFrom(
    timing,
    intent,
    { ...options, followsWorkingDays },
    restart && current?.is_in_sequence ? undefined : current,
  );
  if (!input.restored) {
    refuseAmbiguous(timing, current?.timing);
    if (calendar !== current?.calendar) refuseClashes(timing, calendar, options.now, current?.timing);
  }
  return { ...identity, ...plain, content, timing: { ...timing, timezone: calendar.timezone ?? undefined }, calendar };
}

/** An export that does not say how a timing reads its calendar was made by release 2. */
export function readingOf(
  input: Pick<ScheduleInput, "follows_working_days" | "restored">,
  current?: ScheduleRow,
): boolean | undefined {
  return input.follows_working_days ?? (input.restored && !current ? false : undefined);
}

export function ifPastOf({ if_past }: ScheduleInput): IfPast | undefined {
  return if_past === "run" || if_past === "skip" ? if_past : undefined;
}

/** They share index entries, which Postgres limits to about 2,700 bytes. */
function checkNamesFit(names: Record<string, string | null>): void {
  const sizes = Object.entries(names).map(([field, text]) => ({ field, bytes: byteLength(text ?? "") }));
  if (sizes.reduce((sum, { bytes }) => sum + bytes, 0) <= LIMITS.namesBytes) return;
  const reason = `takes the label, key, scope and workflow_id over ${LIMITS.namesBytes} bytes of UTF-8 in all. Shorten it.`;
  throw new TicklessError("invalid_input", reason, sizes.sort((a, b) => b.bytes - a.bytes)[0]?.field);
}

/** The input's content, over that of `kept` if there is one. */
export function contentOf(input: ScheduleInput, kept?: Pick<ScheduleRow, "content">): Content {
  return overlay<Content>(EMPTY_CONTENT, kept && readContent(kept.content), input);
}

/** P10: undefined for stored text that is no JSON object. */
export function readContent(text: string): Content | undefined {
  try {
    return text.startsWith("{") ? { ...EMPTY_CONTENT, ...JSON.parse(text) } : undefined;
  } catch {
    return undefined;
  }
}

/** The order of keys makes no difference, to the meaning or to the length. */
export function isSameContent(stored: string, wanted: string): boolean {
  return stored === wanted || (stored.length === wanted.length && isSameJson(readContent(stored), readContent(wanted)));
}

function contentText(content: Content): string {
  const tooDeepField = CONTENT_FIELDS.find((field) => isDeeperThan(content[field], LIMITS.contentDepth));
  if (tooDeepField) throw tooDeep(tooDeepField);
  const json = JSON.stringify(content);
  if (json.length * 3 <= LIMITS.contentBytes) return json;
  const sizes = CONTENT_FIELDS.map((field) =>
    content[field] === null ? 0 : byteLength(JSON.stringify(content[field])),
  );
  if (sizes.reduce((sum, size) => sum + size) <= LIMITS.contentBytes) return json;
  const reason = "takes the schedule's content over 256 KiB. Store the data elsewhere, and send its id.";
  throw new TicklessError("too_large", reason, CONTENT_FIELDS[sizes.indexOf(Math.max(...sizes))]);
}
