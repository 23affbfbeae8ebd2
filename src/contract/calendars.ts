import * as z from "zod";
import * as f from "./fields.js";
import { warningsField } from "./warnings.js";

const MAX_LISTED = 3000;
const MAX_FEED_CHARACTERS = 1_000_000;

const MAX_WORDS = 100;

/** An array, or one text with commas or line breaks, as forms and no-code tools send a list. */
function listOf(item: z.ZodString, maxItems: number, separator: RegExp = /[,;\r\n]/): z.ZodType<string[]> {
  return z.preprocess((value, context) => {
    const items = typeof value === "string" ? value.split(separator).filter((each) => each.trim()) : value;
    if (!Array.isArray(items)) return items;
    if (items !== value && items.length === 0) context.addIssue("is blank. Give a value, or leave the field out.");
    if (items.length > maxItems) context.addIssue(`has over ${maxItems} items. Give fewer.`);
    return items;
  }, z.array(item));
}

/** A comma may be part of a holiday's name, so it parts two items only if a date follows. */
const dates = listOf(f.text(200), MAX_LISTED, /[\r\n]|[,;](?=\s*(?:\d{1,4}[-/.]\d|\d{8}|$))/m);
const words = listOf(f.text(100).trim().min(1, "is blank. Give a word, or leave it out."), MAX_WORDS);

export const CalendarId = f.fields({ id: f.identifier });

export const PutCalendar = f
  .fields({
    working_days: listOf(f.text(100), MAX_LISTED)
      .nullish()
      .describe("The weekdays that are worked, as names or ranges such as SUN-THU. The default is MON to FRI."),
    holidays: dates.nullish().describe('The days off. Each is a date, and may have a name: "2031-12-25 Christmas".'),
    holiday_names: z
      .record(z.string(), f.text(200))
      .nullish()
      .describe("Names for the holidays, from date to name. The name of a date that is no holiday is dropped."),
    extra_working_days: dates.nullish().describe("The dates that are worked whatever their weekday."),
    ics: f.text(MAX_FEED_CHARACTERS).nullish().describe("The text of a holiday feed. Its dates join the two lists."),
    include: words
      .nullish()
      .describe(
        "Only the feed's events whose summary, description or categories hold one of these words are days off.",
      ),
    exclude: words
      .nullish()
      .describe("The feed's events whose summary, description or categories hold one of these words are left out."),
    ...f.ignored("id", "replanning", "dropped_runs", "created_at", "updated_at", "warnings"),
  })
  .meta({ id: "PutCalendar" });

export const WorkingDayCalendar = z
  .object({
    id: z.string(),
    working_days: z.array(z.string()),
    holidays: z.array(z.string()),
    holiday_names: z.record(z.string(), z.string()).describe("The holidays that have a name, from date to name."),
    extra_working_days: z.array(z.string()),
    replanning: z.boolean().describe("Whether the latest edit has yet to reach some schedule's next_run_at."),
    created_at: f.instant,
    updated_at: f.instant,
    ...warningsField,
  })
  .meta({ id: "Calendar" });

export const SavedCalendar = WorkingDayCalendar.extend({
  dropped_runs: z
    .int()
    .describe("How many runs of the coming year were planned before this edit, and will not be sent."),
}).meta({ id: "SavedCalendar" });

export const PutCalendarQuery = f.fields({
  dry_run: f.flagInQuery.optional().describe("True saves nothing, and answers what saving would do."),
});

export const CalendarPage = z.object({ calendars: z.array(WorkingDayCalendar), ...f.pageAnswer });

export type PutCalendar = z.infer<typeof PutCalendar>;
export type WorkingDayCalendar = z.infer<typeof WorkingDayCalendar>;
export type SavedCalendar = z.infer<typeof SavedCalendar>;
export type PutCalendarQuery = z.infer<typeof PutCalendarQuery>;
export type CalendarPage = z.infer<typeof CalendarPage>;
