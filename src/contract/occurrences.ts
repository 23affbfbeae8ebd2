import * as z from "zod";
import * as f from "./fields.js";
import { alarms, ScheduleFilter } from "./schedules.js";
import { timeText } from "./timing.js";
import { warningsField } from "./warnings.js";

export const Skip = f.fields({
  at: timeText.nullish().describe("An occurrence, or a date for all of its occurrences. Default: the next run."),
});
export const Snooze = f.fields({
  until: timeText.describe("A delay or a time."),
  keep_paused: z.boolean().nullish().describe("Accepts a paused schedule, which holds the snooze until it is resumed."),
});

export const OccurrenceQuery = f.fields({
  ...ScheduleFilter.shape,
  alarms,
  schedule_id: f.integerInQuery(1, Number.MAX_SAFE_INTEGER).optional(),
  from: f.text(100).nullish().describe("Default: now."),
  to: f.text(100).nullish().describe("Inclusive. Default: 30 days after from."),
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
export type Snooze = z.infer<typeof Snooze>;
export type OccurrenceQuery = z.infer<typeof OccurrenceQuery>;
export type Occurrence = z.infer<typeof Occurrence>;
export type OccurrencePage = z.infer<typeof OccurrencePage>;
