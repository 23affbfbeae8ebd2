import { describeCalendar } from "../../calendar/index.js";
import type { Schedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS, type ScheduleStatus, TIMING_FIELDS } from "../../contract/vocabulary.js";
import type { Content } from "../../contract/webhook.js";
import { DEFAULT_PLAIN_SETTINGS, overlay } from "../../core/defaults.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { isRefusal } from "../../store/inbox.js";
import type { PlainSettings, ScheduleRow } from "../../store/schedules/read.js";
import { presentSummary } from "../executions/present.js";
import { withEtag } from "../versions.js";
import { presentExceptions } from "./present-exceptions.js";
import { contentOf } from "./settings.js";

export function presentSchedule(row: ScheduleRow): Schedule {
  return presentWithContent(row, contentOf({}, row));
}

/** For a caller that has the content already: parsing a batch's again would double its memory. */
export function presentWithContent(row: ScheduleRow, content: Content): Schedule {
  const timing = Object.fromEntries(TIMING_FIELDS.map((field) => [field, row.timing[field] ?? null]));
  return withEtag<Schedule>(row, {
    ...pick(row, ["id", "key", "label", "workflow_id", "app"]),
    status: statusOf(row),
    description: describe(row),
    ...presentExceptions(row),
    ...pick(row, SCOPE_FIELDS),
    ...(timing as Pick<Schedule, (typeof TIMING_FIELDS)[number]>),
    ...content,
    ...overlay<PlainSettings>(DEFAULT_PLAIN_SETTINGS, row, {}),
    run_count: row.run_count,
    last_execution: row.last_execution && presentSummary(row.last_execution),
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
  });
}

export function statusOf({ state, is_running }: ScheduleRow): ScheduleStatus {
  if (state !== "active") return state;
  return is_running ? "running" : "pending";
}

/** P10: one row must not fail a list. */
function describe({ calendar }: ScheduleRow): string {
  if (isRefusal({ calendar })) return "A call that was refused after its transaction had committed";
  try {
    return describeCalendar(calendar);
  } catch {
    return "A timing that this release cannot read";
  }
}
