/**
 * An edit fails as stale if another has changed what it writes back. So a PATCH that wrote back every setting could
 * lose to a stream of unrelated edits for as long as the stream lasted.
 */
import { LIMITS } from "../../contract/limits.js";
import { CONTENT_FIELDS, TIMING_FIELDS } from "../../contract/vocabulary.js";
import { DEFAULT_PLAIN_SETTINGS } from "../../core/defaults.js";
import { pick } from "../../core/json.js";
import type { ScheduleSettings } from "../../store/schedules/read.js";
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
  // These decide the next run together. Content is here because the timing decides whether a run will still send it.
  {
    fields: [...TIMING_FIELDS, "follows_working_days", "if_exists", "jitter_secs", "max_runs", ...CONTENT_FIELDS],
    columns: ["timing", "calendar", "jitter_secs", "max_runs"],
  },
];

/** Leaves out of an edit the settings that have nothing to do with the fields that its PATCH sets. */
export function narrowEdit(change: ScheduleChange, set: string[]): ScheduleChange {
  if (!change.settings) return change;
  const isSet = (field: string): boolean => set.includes(field);
  const columns = [
    ...IDENTITY,
    ...(Object.keys(DEFAULT_PLAIN_SETTINGS).filter(isSet) as Column[]),
    ...GROUPS.filter(({ fields }) => fields.some(isSet)).flatMap((group) => group.columns),
  ];
  const fields = CONTENT_FIELDS.filter(isSet);
  const merge_content = fields.length > 0 ? { fields, max_bytes: LIMITS.contentBytes } : undefined;
  return { ...change, settings: pick(change.settings, columns), merge_content };
}
