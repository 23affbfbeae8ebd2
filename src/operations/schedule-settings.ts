import { TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { tooDeep } from "../contract/parse.js";
import type { UpdateSchedule } from "../contract/schedules.js";
import { CONTENT_FIELDS, TIMING_FIELDS } from "../contract/vocabulary.js";
import type { Content } from "../contract/webhook.js";
import { resolveCalendar, reviseCalendar, type Timing } from "../core/calendar/index.js";
import { DEFAULT_POLICY, EMPTY_CONTENT, overlay } from "../core/defaults.js";
import { byteLength, isDeeperThan } from "../core/json.js";
import type { Policy, ScheduleRow, ScheduleSettings } from "../store/schedules.js";

type TimingInput = { [Field in keyof Timing]?: string | null };
type Identity = Pick<ScheduleSettings, "workflow_id" | "key" | "tenant_id" | "workspace_id" | "user_id">;

export interface CalendarOptions {
  now: number;
  defaultTimezone?: string;
  allowPast?: boolean;
}

/** A schedule's settings from a caller's input. `patch` keeps what the input leaves out, and `replace` resets it. */
export function settingsFrom(
  identity: Identity,
  input: UpdateSchedule,
  options: CalendarOptions,
  current?: ScheduleRow,
  mode: "replace" | "patch" = "replace",
): ScheduleSettings {
  const kept = mode === "patch" ? current : undefined;
  const timing = timingFrom(kept ? patchTiming(kept, input) : input);
  const calendar = current
    ? reviseCalendar(
        { timing: current.timing, calendar: current.calendar, lastOccurrence: current.last_occurrence },
        timing,
        options,
      )
    : resolveCalendar(timing, options);
  const names = { ...identity, ...overlay<{ label: string | null }>({ label: null }, kept, input) };
  checkNamesFit(names);
  return {
    ...names,
    ...overlay<Policy>(DEFAULT_POLICY, kept, input),
    timing: { ...timing, timezone: calendar.timezone ?? undefined },
    calendar,
    content: contentFrom(overlay<Content>(EMPTY_CONTENT, kept && JSON.parse(kept.content), input)),
  };
}

/** They share index entries, which Postgres limits to about 2,700 bytes. */
function checkNamesFit(names: Record<string, string | null>): void {
  const sizes = Object.entries(names).map(([field, text]) => ({ field, bytes: byteLength(text ?? "") }));
  if (sizes.reduce((sum, { bytes }) => sum + bytes, 0) <= LIMITS.namesBytes) return;
  const reason = `takes the label, key, scope and workflow_id over ${LIMITS.namesBytes} bytes of UTF-8 in all. Shorten it.`;
  throw new TicklessError("invalid_input", reason, sizes.sort((a, b) => b.bytes - a.bytes)[0]?.field);
}

/** The zone that a `CRON_TZ=` or `TZ=` prefix gives. */
export function prefixedZone({ cron, custom_cron, run_at }: TimingInput): string | undefined {
  return /^\s*(?:CRON_)?TZ=(\S+)/i.exec(cron ?? custom_cron ?? run_at ?? "")?.[1];
}

export function timingFrom(input: TimingInput): Timing {
  return Object.fromEntries(
    TIMING_FIELDS.flatMap((field) => (typeof input[field] === "string" ? [[field, input[field]]] : [])),
  );
}

/** A new way of timing replaces the old one, except that a frequency and its `run_at` can change separately. */
function patchTiming({ timing, calendar }: ScheduleRow, patch: TimingInput): TimingInput {
  const { cron, run_at, frequency, custom_cron, every, ...rest } = timing;
  let kept: TimingInput = { cron, run_at, frequency, custom_cron, every };
  if (patch.cron || patch.every) kept = {};
  else if (patch.custom_cron) kept = { frequency: frequency && "custom" };
  else if (patch.frequency === "custom") kept = { custom_cron };
  else if (patch.frequency) kept = frequency || calendar.kind === "once" ? { run_at } : {};
  else if (patch.run_at) kept = frequency === "custom" ? {} : { frequency };
  const given = TIMING_FIELDS.filter((field) => patch[field] !== undefined).map((field) => [field, patch[field]]);
  return { ...rest, timezone: prefixedZone(patch) ? undefined : rest.timezone, ...kept, ...Object.fromEntries(given) };
}

function contentFrom(content: Content): string {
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
