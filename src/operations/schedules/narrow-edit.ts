/**
 * An edit fails as stale if another has changed what it writes back. So a PATCH that wrote back every setting could
 * lose to a stream of unrelated edits for as long as the stream lasted.
 */
import { LIMITS } from "../../contract/limits.js";
import { CONTENT_FIELDS, TIMING_FIELDS } from "../../contract/vocabulary.js";
import { DEFAULT_PLAIN_SETTINGS } from "../../core/defaults.js";
import { pick } from "../../core/json.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { ScheduleChange } from "../../store/schedules/write.js";
import { NAME_FIELDS } from "./checks.js";

type Column = keyof ScheduleSettings;

const IDENTITY: Column[] = [...NAME_FIELDS, "workflow_id"];

/** Columns that a PATCH writes, or must find as it read them, once it sets any of these fields. */
const GROUPS: { fields: readonly string[]; columns: Column[] }[] = [
  { fields: CONTENT_FIELDS, columns: ["content"] },
  { fields: ["max_retries"], columns: ["automatic_retries"] },
  // The label shares a limit of bytes with the names.
  { fields: IDENTITY, columns: ["label"] },
  // These decide the next run together.
  {
    fields: [...TIMING_FIELDS, "follows_working_days", "if_exists", "jitter_secs", "max_runs"],
    columns: ["timing", "calendar", "jitter_secs", "max_runs"],
  },
];

/** Leaves out of an edit the settings that have nothing to do with the fields that its PATCH sets. */
export function narrowEdit(change: ScheduleChange, current: ScheduleRow, set: string[]): ScheduleChange {
  if (!change.settings) return change;
  const isSet = (field: string): boolean => set.includes(field);
  const columns = [
    ...IDENTITY,
    ...(Object.keys(DEFAULT_PLAIN_SETTINGS).filter(isSet) as Column[]),
    ...GROUPS.filter(({ fields }) => fields.some(isSet)).flatMap((group) => group.columns),
  ];
  const narrowed = { ...change, settings: pick(change.settings, columns) };
  const fields = CONTENT_FIELDS.filter(isSet);
  if (fields.length === 0) return narrowed;
  // Another edit may turn even a recurring schedule into a one-off, whose run could then begin without this content (P9).
  const expects_unbegun = !change.retimed && !current.has_begun;
  return { ...narrowed, expects_unbegun, merge_content: { fields, max_bytes: LIMITS.contentBytes } };
}
