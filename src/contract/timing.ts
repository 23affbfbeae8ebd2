import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { FREQUENCIES, ON_DAY_OFF } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

// The calendar explains the exact limits. This only keeps huge text away from it.
const timingText = f.text(1000);
const rruleText = f.text(30_000);

/** A point in time. An epoch may come as a number. */
export const timeText = z
  .union([timingText, z.number()], { error: "must be a time or a delay, of up to 1000 characters, such as 30m." })
  .transform(String);

const rrule = z
  .union([rruleText, z.array(rruleText)], { error: "must be a rule or an array of lines, of up to 30,000 characters." })
  .transform((lines) => [lines].flat().join("\n"))
  .pipe(rruleText);

export const timingFields = {
  cron: timingText
    .nullish()
    .describe("A cron expression of five fields, six (seconds first) or seven (the year last)."),
  run_at: timeText
    .nullish()
    .describe('A delay ("30m", "3 working days"), a wall time, an instant with an offset, or a cron expression.'),
  frequency: f.oneOf(FREQUENCIES).nullish().describe("Repeats at the time, weekday or day of run_at."),
  custom_cron: timingText.nullish().describe("The cron expression of the frequency custom."),
  every: timingText.nullish().describe("A fixed interval, such as 90m."),
  rrule: rrule.nullish().describe("RFC 5545: a bare rule, or lines of RRULE, DTSTART, EXDATE and RDATE."),
  timezone: timingText.nullish().describe("The IANA zone in which wall times are read, such as Europe/Berlin."),
  start_at: timeText.nullish().describe("A recurring schedule fires no earlier than this."),
  end_at: timeText.nullish().describe("A recurring schedule fires no later than this."),
  calendar_id: f.identifier.nullish().describe("The calendar that says which days are working days."),
  on_day_off: f
    .oneOf(ON_DAY_OFF)
    .nullish()
    .describe("What becomes of an occurrence on a day off. By default it is skipped."),
  allowed_hours: timingText
    .nullish()
    .describe("The hours in which runs may start, such as 08:00-20:00, in the schedule's zone."),
  follows_working_days: z
    .boolean()
    .nullish()
    .describe(
      "Whether W, BYSETPOS and hours that cross midnight follow the calendar's working days. A new or changed timing does, and one that release 2 stored does not. An export has this field so that an import keeps the reading.",
    ),
  restored: f.restored,
};

const nullableText = z.string().nullable();

/** The timing as a schedule shows it. */
export const timingAnswerFields = {
  cron: nullableText,
  run_at: nullableText,
  frequency: z.enum(FREQUENCIES).nullable(),
  custom_cron: nullableText,
  every: nullableText,
  rrule: nullableText,
  timezone: nullableText,
  start_at: nullableText,
  end_at: nullableText,
  calendar_id: nullableText,
  on_day_off: z.enum(ON_DAY_OFF).nullable(),
  allowed_hours: nullableText,
};

/** What skip, move, snooze and pause leave on a schedule. A create or an edit ignores them. */
export const exceptionFields = {
  skips: z.array(z.string()).describe("Local dates and instants that will not fire."),
  moves: z
    .array(
      z.object({
        from: f.instant.describe("When the occurrence would fire if it were not moved."),
        to: f.instant.describe("When it fires."),
      }),
    )
    .describe("The moved runs that are still ahead, soonest first."),
  snoozed_until: f.instant.nullable().describe("When the run of its snooze is due."),
  paused_until: f.instant.nullable().describe("When it will resume by itself."),
  pause_reason: nullableText.describe("Why it was paused."),
  paused_in_bulk: z.boolean().describe("Whether it is paused, and a bulk resume would undo that."),
};

export const Pause = f.fields({
  until: timeText
    .nullish()
    .describe("A delay or a time. The schedule then resumes by itself. Null removes the end of an earlier pause."),
  reason: f.text(500).trim().nullish().describe("Null removes the reason of an earlier pause."),
  in_bulk: z.boolean().nullish().describe("Makes it a pause that a bulk resume undoes."),
});

export const Preview = f.fields({
  schedule_id: f
    .integer(1, Number.MAX_SAFE_INTEGER)
    .nullish()
    .describe("Shows what an edit of this schedule would give. Fields that are left out keep their stored values."),
  ...timingFields,
  max_runs: f.integer(1, 1_000_000_000).nullish().describe("Ends the preview after this many occurrences."),
  after: f.text(100).nullish().describe("Shows the occurrences after this time. The default is now."),
  count: f.integer(1, LIMITS.previewCount).nullish().describe("How many occurrences to show. The default is 5."),
});
export const PreviewResult = z.object({
  next: z.array(f.instant),
  description: z.string(),
  timezone: nullableText,
  ...warningsField,
});

export type ExceptionFields = z.infer<z.ZodObject<typeof exceptionFields>>;
export type Pause = z.infer<typeof Pause>;
export type Preview = z.infer<typeof Preview>;
export type PreviewResult = z.infer<typeof PreviewResult>;
