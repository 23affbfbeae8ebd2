import * as z from "zod";
import { fields, instant, integer, name, oneOf, text } from "./fields.js";
import { LIMITS } from "./limits.js";
import { SEQUENCE_LIMITS, STEP_KINDS, STEP_STATUSES, type StoredStep as StoredStepType } from "./steps.js";

const stepName = name.describe("The step's name, by which it is known in every attempt.");
const COUNT = "Which of the steps with this name it is, counting from 1.";
const stepCount = integer(1, SEQUENCE_LIMITS.steps + 1)
  .nullish()
  .describe(`${COUNT} The default is 1.`);
const KIND = "Whether the step runs code, sleeps, or waits for a signal.";
const RESULT = "What a run returned, or the signal that a wait took, as `{signal, data}`.";
const ERROR = "What a run threw when it was last tried.";
const identity = {
  name: z.string().describe("The step's name."),
  count: z.int().describe(COUNT),
  kind: z.enum(STEP_KINDS).describe(KIND),
  status: z
    .enum(STEP_STATUSES)
    .describe(
      "A sleep or a wait is `waiting`, and a run that has thrown is `retrying`, until it is `done`, `timed_out` or `failed`. A step that was still open when its execution ended, or that the code no longer reaches, is `cancelled`.",
    ),
};

export const Step = z
  .object({
    ...identity,
    signals: z.array(z.string()).nullable().describe("The names of the signals that a wait takes."),
    started_at: instant.describe("When the step began."),
    until: instant.nullable().describe("When a sleep ends, or a wait times out."),
    finished_at: instant.nullable().describe("When the step ended."),
    result: z.unknown().describe(RESULT),
    error: z.string().nullable().describe(ERROR),
  })
  .meta({ id: "Step" });

export const StoredStep = z
  .object({
    ...identity,
    result: z.unknown().optional().describe(RESULT),
    error: z.string().optional().describe(ERROR),
  })
  .meta({ id: "StoredStep" }) satisfies z.ZodType<StoredStepType>;

const signalName = name.describe("The signal's name, such as `paid`.");
const signalNames = z
  .array(signalName)
  .min(1, "is empty. Name at least one signal.")
  .max(SEQUENCE_LIMITS.signalsPerWait, `names over ${SEQUENCE_LIMITS.signalsPerWait} signals. Name fewer.`);

export const StepReport = fields({
  name: stepName,
  count: stepCount,
  kind: oneOf(STEP_KINDS).describe(KIND),
  result: z.unknown().optional().describe("For a run, what it returned, as JSON of up to 64 KiB."),
  error: text(LIMITS.resultBytes).nullish().describe("For a run that failed, what went wrong."),
  retry: z.boolean().nullish().describe("With `error`, false fails the step without a retry."),
  duration_ms: integer(0, 2 ** 31 - 1)
    .nullish()
    .describe("For a run, how long it took."),
  failures_before: integer(0, SEQUENCE_LIMITS.steps)
    .nullish()
    .describe(
      "How many failed steps the code had been told of when it came to this one. A retry on request tells by it which steps ran in parallel with a failure. Leave it out if steps run one after another.",
    ),
  until: text(100)
    .nullish()
    .describe("For a sleep, when it ends: a delay such as `2d` or `3 working days`, or a time."),
  signal: z
    .preprocess((value) => (typeof value === "string" ? [value] : value), signalNames)
    .nullish()
    .describe("For a wait, the names of the signals that end it."),
  timeout: text(100).nullish().describe("For a wait, when it ends without a signal. It is written like `until`."),
});

const mustYield = z
  .boolean()
  .describe("If this is true, begin no further step, and answer the webhook as snoozed with `Retry-After: 0`.");

export const StepReceipt = z.object({
  step: StoredStep.describe("The step as it is stored. Go on with this result, and not with the one that was sent."),
  yield: mustYield,
  timeout_secs: z.int().describe("How long Tickless waits for the answer to a webhook of this workflow."),
});

export const StoredSteps = z.object({
  steps: z.array(StoredStep).describe("The stored steps, in the order in which they ended."),
  yield: mustYield,
});

export const SendSignal = fields({
  name: signalName,
  data: z.unknown().optional().describe("Any JSON of up to 64 KiB, which the wait that takes the signal returns."),
  execution_id: name.nullish().describe("The open execution that gets the signal, if the schedule has several."),
});

export const SignalReceipt = z.object({
  schedule_id: z.int().describe("The schedule whose sequence has the signal."),
  name: z.string().describe("The signal's name."),
});

export const EndStep = fields({
  name: stepName.nullish().describe("The sleep or wait to end. The default is the one that would end first."),
  count: stepCount.describe(`${COUNT} The default is the one that is open.`),
});

export type Step = z.infer<typeof Step>;
export type StepReport = z.infer<typeof StepReport>;
export type StepReceipt = z.infer<typeof StepReceipt>;
export type StoredSteps = z.infer<typeof StoredSteps>;
export type SendSignal = z.infer<typeof SendSignal>;
export type SignalReceipt = z.infer<typeof SignalReceipt>;
export type EndStep = z.infer<typeof EndStep>;
