import * as z from "zod";
import { narrowing } from "./bulk-filter.js";
import * as f from "./fields.js";
import { alarms, ScheduleFilter, ScopeQuery } from "./schedules.js";
import { timeText } from "./timing.js";
import { warningsField } from "./warnings.js";

export const Skip = f.fields({
  at: timeText.nullish().describe("An occurrence, or a date for all of its occurrences. The default is the next run."),
});
export const Move = f.fields({
  at: timeText
    .nullish()
    .describe("The run to move: its time, or its date if it is the only one. The default is the next."),
  by: f
    .text(100)
    .trim()
    .nullish()
    .describe("How much later it fires, such as 2h or 1 working day. A minus makes it earlier."),
  to: timeText
    .nullish()
    .describe(
      "Its new time. A time of day keeps the run's date, a date keeps its time of day, and a delay counts from now.",
    ),
  timezone: f.text(100).nullish().describe("The zone of to, if that has no offset. The default is the schedule's."),
  restored: z
    .boolean()
    .nullish()
    .describe("Set by `tickless import`. Takes an occurrence whose usual time has passed."),
});
export const Snooze = f.fields({
  until: timeText.describe("When the one run is sent: a delay from now, or a time."),
  keep_paused: z.boolean().nullish().describe("Accepts a paused schedule, which holds the snooze until it is resumed."),
  dry_run: z.boolean().nullish().describe("Changes nothing, and answers the warnings that the snooze would give."),
});
export const Undo = f.fields({
  at: narrowing(timeText).describe("The time or the date of the run. Without it, all that are ahead are taken back."),
});
export const UndoQuery = f.fields({ ...ScopeQuery.shape, ...Undo.shape });

export const OccurrenceQuery = f.fields({
  ...ScheduleFilter.shape,
  alarms,
  schedule_id: f.integerInQuery(1, Number.MAX_SAFE_INTEGER).optional().describe("Only the runs of this schedule."),
  from: f.text(100).nullish().describe("Where the list starts. The default is now."),
  to: f.text(100).nullish().describe("Where it ends, inclusive. The default is 30 days after from."),
  with_skipped: f.flagInQuery.optional().describe("True also lists the runs that are skipped."),
  timezone: f.text(100).nullish().describe("The zone of from and to, if they have no offset."),
  limit: f.pageFields.limit,
  cursor: f.pageFields.cursor,
});

const nullableText = z.string().nullable();

export const Occurrence = z
  .object({
    schedule_id: z.int(),
    scheduled_for: f.instant,
    snoozed: z.boolean().describe("Whether it is the run of a snooze."),
    skipped: z.boolean().describe("Whether it is skipped. Such runs are listed only with with_skipped."),
    skipped_date: nullableText.describe("The date, if it is skipped as one of a whole day's runs."),
    moved_from: f.instant.nullable().describe("Its usual time, if it has been moved."),
    key: nullableText,
    label: nullableText,
    workflow_id: z.string(),
    timezone: nullableText,
    tenant_id: nullableText,
    workspace_id: nullableText,
    user_id: nullableText,
  })
  .meta({ id: "Occurrence" });

export const OccurrencePage = z.object({
  occurrences: z.array(Occurrence),
  next_cursor: f.pageAnswer.next_cursor,
  ...warningsField,
});

export type Skip = z.infer<typeof Skip>;
export type Move = z.infer<typeof Move>;
export type Undo = z.infer<typeof Undo>;
export type Snooze = z.infer<typeof Snooze>;
export type OccurrenceQuery = z.infer<typeof OccurrenceQuery>;
export type Occurrence = z.infer<typeof Occurrence>;
export type OccurrencePage = z.infer<typeof OccurrencePage>;
