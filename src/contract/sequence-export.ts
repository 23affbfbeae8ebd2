import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { SEQUENCE_LIMITS, STEP_KINDS } from "./steps.js";
import { TRIGGERS } from "./vocabulary.js";

const instant = z.iso.datetime({ offset: true, error: "must be an instant, such as 2031-03-01T08:00:00Z." });
const scheduleId = z.int().describe("Its schedule's id in the deployment that exported it.");

const ExportedStep = f.fields({
  name: f.name.describe("The step's name."),
  count: f.integer(1, SEQUENCE_LIMITS.steps).describe("Which of the steps with this name it is."),
  kind: z.enum(STEP_KINDS).describe("Whether it runs code, sleeps, or waits for a signal."),
  status: z.enum(["waiting", "done", "timed_out", "failed"]).describe("How it stands."),
  signals: z.array(f.name).nullish().describe("The names of the signals that a wait takes."),
  started_at: instant.describe("When it began."),
  until: instant.nullish().describe("When a sleep ends, or a wait times out."),
  finished_at: instant.nullish().describe("When it ended."),
  result_json: z.string().nullish().describe("Its result as JSON text, exactly as it is stored."),
  error: f.text(LIMITS.resultBytes).nullish().describe("Why it failed."),
  failures_before: f
    .integer(0, SEQUENCE_LIMITS.steps)
    .nullish()
    .describe("How many steps had failed when it began. A retry uses this to tell which failures the code has caught."),
});

export const RestoreSequence = f.fields({
  id: z
    .string()
    .regex(/^exe_\w{1,60}$/, "must be an execution's id.")
    .describe("The execution's id, which its steps' idempotency keys are made from. It is kept unless it is taken."),
  trigger: z.enum(TRIGGERS).describe("How it was started. A one-off's own run has `schedule`."),
  scheduled_for: instant.describe("The time that it is for."),
  attempt: f.integer(1, 2 ** 30).describe("How many attempts it has had."),
  next_attempt_at: instant.describe("When it goes on."),
  content_json: z.string().describe("The content that it began with, such as `params`, as JSON text."),
  steps: z.array(ExportedStep).max(SEQUENCE_LIMITS.steps).describe("Its stored steps, in order."),
});
export const ExportedSequence = f.fields({ schedule_id: scheduleId, ...RestoreSequence.shape });

export const ExportedSignal = f.fields({
  id: z.int().describe("Signals are taken in the order of their ids."),
  schedule_id: scheduleId,
  name: f.name.describe("The signal's name."),
  data: z.unknown().optional().describe("The signal's data."),
});

const AFTER = "The `next` of the page before.";
const NEXT = "The `after` of the next page, or null at the end.";
export const SequenceExportQuery = f.fields({
  after: z
    .string()
    .regex(/^\d{1,15}\.\w{1,64}$/, "must be the `next` of the page before.")
    .optional()
    .describe(AFTER),
  limit: f.pageFields.limit,
});
export const SequenceExport = z.object({
  sequences: z.array(ExportedSequence).describe("The open executions of live schedules that have stored a step."),
  next: z.string().nullable().describe(NEXT),
});
export const SignalExport = z.object({
  signals: z.array(ExportedSignal).describe("The signals that a live schedule's sequence may still take."),
  next: z.int().nullable().describe(NEXT),
});

export type RestoreSequence = z.infer<typeof RestoreSequence>;
export type ExportedSequence = z.infer<typeof ExportedSequence>;
export type ExportedSignal = z.infer<typeof ExportedSignal>;
export type SequenceExportQuery = z.infer<typeof SequenceExportQuery>;
export type SequenceExport = z.infer<typeof SequenceExport>;
export type SignalExport = z.infer<typeof SignalExport>;
