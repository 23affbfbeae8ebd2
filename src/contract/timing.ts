import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { FREQUENCIES } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

// The calendar explains the exact limits. This only keeps huge text away from it.
const timingText = f.text(1000);

export const timingFields = {
  cron: timingText.nullish().describe("5 fields, 6 (seconds first) or 7 (year last)."),
  run_at: timingText.nullish().describe("A delay (30m), a wall time, an instant with an offset, or a cron expression."),
  frequency: f.oneOf(FREQUENCIES).nullish(),
  custom_cron: timingText.nullish(),
  every: timingText.nullish().describe("A fixed interval, such as 90m."),
  timezone: timingText.nullish().describe("An IANA zone, such as Europe/Berlin."),
  start_at: timingText.nullish(),
  end_at: timingText.nullish(),
};

const nullableText = z.string().nullable();

/** The timing as a schedule shows it. */
export const timingAnswerFields = {
  cron: nullableText,
  run_at: nullableText,
  frequency: z.enum(FREQUENCIES).nullable(),
  custom_cron: nullableText,
  every: nullableText,
  timezone: nullableText,
  start_at: nullableText,
  end_at: nullableText,
};

export const Preview = f.fields({
  ...timingFields,
  max_runs: f.integer(1, 1_000_000_000).nullish(),
  after: f.text(100).nullish(),
  count: f.integer(1, LIMITS.previewCount).nullish(),
});
export const PreviewResult = z.object({
  next: z.array(f.instant),
  description: z.string(),
  timezone: nullableText,
  ...warningsField,
});

export type Preview = z.infer<typeof Preview>;
export type PreviewResult = z.infer<typeof PreviewResult>;
