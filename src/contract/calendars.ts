import * as z from "zod";
import * as f from "./fields.js";
import { warningsField } from "./warnings.js";

const MAX_LISTED = 3000;
const MAX_FEED_CHARACTERS = 1_000_000;

/** An array, or one text with commas or line breaks, as forms and no-code tools send a list. */
const list = z.preprocess(
  (value, context) => {
    const items = typeof value === "string" ? value.split(/[,;\n]/).filter((item) => item.trim()) : value;
    if (Array.isArray(items) && items.length > MAX_LISTED)
      context.addIssue(`has over ${MAX_LISTED} items. Leave out past years.`);
    return items;
  },
  z.array(f.text(100)),
);

export const CalendarId = f.fields({ id: f.identifier });

export const PutCalendar = f
  .fields({
    working_days: list.nullish().describe("Weekday names. Default MON to FRI."),
    holidays: list.nullish().describe("Dates, such as 2031-12-25."),
    extra_working_days: list.nullish().describe("Dates that are worked whatever their weekday."),
    ics: f.text(MAX_FEED_CHARACTERS).nullish().describe("The text of a holiday feed. Its dates join the two lists."),
    ...f.ignored("id", "replanning", "created_at", "updated_at", "warnings"),
  })
  .meta({ id: "PutCalendar" });

export const WorkingDayCalendar = z
  .object({
    id: z.string(),
    working_days: z.array(z.string()),
    holidays: z.array(z.string()),
    extra_working_days: z.array(z.string()),
    replanning: z.boolean().describe("Whether the latest edit has yet to reach some schedule's next_run_at."),
    created_at: f.instant,
    updated_at: f.instant,
    ...warningsField,
  })
  .meta({ id: "Calendar" });

export const CalendarPage = z.object({ calendars: z.array(WorkingDayCalendar), ...f.pageAnswer });

export type PutCalendar = z.infer<typeof PutCalendar>;
export type WorkingDayCalendar = z.infer<typeof WorkingDayCalendar>;
export type CalendarPage = z.infer<typeof CalendarPage>;
