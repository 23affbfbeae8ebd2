import * as z from "zod";
import { bulkFilter } from "./bulk-filter.js";
import { Execution, ExecutionSummary } from "./executions.js";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { exceptionFields, timingAnswerFields, timingFields } from "./timing.js";
import { SCHEDULE_STATUSES } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

export { Preview, PreviewResult, timingFields } from "./timing.js";

const ROUTE_WORDS = ["metrics", "batch", "bulk", "preview", "new", ".", ".."];
const MAX_TAGS = 10;
const YEAR_SECS = 366 * 86_400;

const key = f.name
  .refine((value) => !/^\d+$/.test(value), "is all digits, which would read as an id. Add a letter, such as user-42.")
  .refine((value) => !ROUTE_WORDS.includes(value), "is a word that routes use. Choose another.")
  .refine(
    (value) => !value.startsWith("wf_"),
    "starts with wf_, which is kept for declared schedules. Choose another.",
  );

export const contentFields = {
  params: z
    .unknown()
    .optional()
    .describe("The input of the workflow. It is any JSON, and reaches the consumer untouched."),
  task_text: z.string().nullish().describe("An instruction in words, such as a prompt for an agent."),
  target_node_id: z.string().nullish().describe("Which entry point of the workflow to run."),
  initial_state: z.unknown().optional().describe("Any JSON, for a workflow that starts from a state."),
  request_context: f.jsonObject.nullish().describe("Context for the run, such as the user's locale."),
  metadata: f.jsonObject.nullish().describe("Anything else that the consumer should get."),
};

export const policyFields = {
  priority: f
    .integer(-1_000_000, 1_000_000)
    .nullish()
    .describe("Among the runs that are due, a higher priority starts first. The default is 0."),
  max_retries: f
    .integer(0, 100)
    .nullish()
    .describe(
      "How often a failed run is tried again. By default it is retried for a day, or until the next occurrence. With 0, a run is sent at most once.",
    ),
  retry_delay_secs: f
    .integer(0, 3600)
    .nullish()
    .describe("The wait before the first retry. It doubles each time, to at most an hour. The default is 10."),
  overlap: f
    .oneOf(["allow", "skip", "queue"])
    .nullish()
    .describe(
      "What a run does while an earlier one of its schedule is still open: start anyway (the default), be skipped, or queue behind it.",
    ),
  catch_up: f
    .oneOf(["latest", "all"])
    .nullish()
    .describe(
      "Which overdue occurrences fire after an outage: only the latest (the default), or all of them in order.",
    ),
  expires_after_secs: f
    .integer(1, YEAR_SECS)
    .nullish()
    .describe("An occurrence that has not started this long after its time is recorded as missed."),
  jitter_secs: f
    .integer(0, 86_400)
    .nullish()
    .describe(
      "Delays each run by up to this long, to spread a crowd. The delay is fixed for each schedule. next_run_at includes it, and scheduled_for does not.",
    ),
  max_runs: f.integer(1, 1_000_000_000).nullish().describe("Ends the schedule after this many occurrences have run."),
};

export const label = f.text(LIMITS.nameCharacters).nullish().describe("A name for people to read.");

export const tags = z
  .array(f.tag)
  .max(MAX_TAGS, `has over ${MAX_TAGS} tags. Keep ${MAX_TAGS}, and put the rest in metadata.`)
  .overwrite((given) => [...new Set(given)])
  .nullish()
  .describe("Up to ten words by which to find it, with the filter `tag`.");

export const reason = f.text(500).trim().nullish().describe("Why you did it. The event of the change records this.");

/** Answers carry these and requests ignore them, so a request that has one was read and sent back. */
export const READ_ONLY_FIELDS = [
  "id",
  "app",
  "status",
  "description",
  "next_run_at",
  "last_execution",
  "run_count",
  "created_at",
  "updated_at",
  "warnings",
  "skips",
  "moves",
  "snoozed_until",
  "paused_until",
  "pause_reason",
] as const;

const editableFields = {
  workflow_id: f.identifier.nullish().describe("The workflow to call. Give this or url."),
  url: f.url.nullish().describe("An address to call. Tickless finds or creates the workflow for it."),
  label,
  tags,
  paused: z.boolean().nullish().describe("Pauses or resumes the schedule."),
  paused_in_bulk: z
    .boolean()
    .nullish()
    .describe("With paused, gives a new schedule a pause that a bulk resume undoes."),
  if_past: f
    .oneOf(["refuse", "run", "skip"])
    .nullish()
    .describe(
      "What happens to a one-off whose time has passed: it is refused (the default), run now, or recorded as missed.",
    ),
  ...f.scopeFields,
  ...timingFields,
  ...contentFields,
  ...policyFields,
  ...f.ignored(...READ_ONLY_FIELDS),
};

export const CreateSchedule = f
  .fields({
    ...editableFields,
    key: key
      .nullish()
      .describe(
        "Your own name for the schedule. Creating with it again changes that schedule, and makes no second one.",
      ),
    if_exists: f
      .oneOf(["update", "restart", "keep"])
      .nullish()
      .describe(
        "What happens if a schedule has the key: it is updated (the default), updated with its delay counted from now, or kept as it is.",
      ),
  })
  .meta({ id: "CreateSchedule" });
// A declared schedule's own key passes here, so that editing one is refused for the true reason.
export const UpdateSchedule = f
  .fields({
    ...editableFields,
    key: f.text(400).nullish().describe("A new key for the schedule."),
    if_exists: f.oneOf(["update", "restart"]).nullish().describe("With restart, a delay in run_at counts from now."),
  })
  .meta({ id: "UpdateSchedule" });
export const NewKey = f.fields({ key });

export const CreateSchedules = f.fields({
  // The length is checked first, so that a huge batch is refused before its items are read.
  schedules: z
    .preprocess((items, context) => {
      if (Array.isArray(items) && (items.length < 1 || items.length > LIMITS.batchSize)) {
        context.addIssue(`has ${items.length} items. Send 1 to ${LIMITS.batchSize} in one batch.`);
      }
      return items;
    }, z.array(CreateSchedule))
    .meta({ minItems: 1, maxItems: LIMITS.batchSize, description: "The schedules to create." }),
});

const nullableText = z.string().nullable();

export const Schedule = z
  .object({
    id: z.int().describe("The number that Tickless gave it."),
    key: nullableText,
    label: nullableText,
    tags: z.array(z.string()),
    workflow_id: z.string(),
    app: nullableText.describe("The app that declares it in code, if any."),
    status: z
      .enum(SCHEDULE_STATUSES)
      .describe(
        "It is pending while it awaits an occurrence or a retry, and running while a request is in flight. It is completed once a one-off has succeeded, or a recurring schedule has no occurrence left. A one-off that ended without success is failed.",
      ),
    description: z.string().describe("Its timing in words."),
    next_run_at: f.instant.nullable().describe("When the next run will be sent."),
    tenant_id: nullableText,
    workspace_id: nullableText,
    user_id: nullableText,
    ...timingAnswerFields,
    ...exceptionFields,
    params: z.unknown(),
    task_text: nullableText,
    target_node_id: nullableText,
    initial_state: z.unknown(),
    request_context: f.jsonObject.nullable(),
    metadata: f.jsonObject.nullable(),
    priority: z.int(),
    max_retries: z.int().nullable().describe("Null means automatic."),
    retry_delay_secs: z.int(),
    overlap: z.enum(["allow", "skip", "queue"]),
    catch_up: z.enum(["latest", "all"]),
    expires_after_secs: z.int().nullable(),
    jitter_secs: z.int(),
    max_runs: z.int().nullable(),
    run_count: z
      .int()
      .describe("How many occurrences count towards max_runs. Manual, backfilled, skipped and missed runs do not."),
    last_execution: ExecutionSummary.nullable().describe("Its latest execution."),
    created_at: f.instant.describe("When it was created."),
    updated_at: f.instant.describe("When it was last changed."),
    ...warningsField,
  })
  .meta({ id: "Schedule" });

export const ScheduleList = z.object({ schedules: z.array(Schedule) });
export const SchedulePage = z.object({ schedules: z.array(Schedule), ...f.pageAnswer });

/** Narrows where the id or key in the path is looked up. */
export const ScopeQuery = f.fields({
  ...f.scopeFields,
  workflow_id: f.identifier.nullish().describe("Finds only a schedule of this workflow."),
});
export const ScheduleFilter = f.fields({
  status: f
    .oneOf([...SCHEDULE_STATUSES, "live"])
    .nullish()
    .describe("Only schedules with this status. The word live means pending, running or paused."),
  workflow_id: f.identifier.nullish().describe("Only schedules of this workflow."),
  calendar_id: f.identifier.nullish().describe("Only schedules that use this working-day calendar."),
  ...f.scopeFields,
  q: f.name.nullish().describe("Part of the label or key, in any letter case."),
  tag: f.tag.nullish().describe("Only schedules with this tag."),
});
export const alarms = f.flagInQuery.optional().describe("False leaves out the alarms of Mastra apps.");
export const ScheduleQuery = f.fields({ ...ScheduleFilter.shape, alarms, ...f.pageFields });
export const BulkSchedules = f.fields({
  action: f.oneOf(["pause", "resume", "cancel", "delete"]).describe("What to do with the matches."),
  filter: bulkFilter(ScheduleFilter.shape).describe("Which schedules to take. It needs at least one condition."),
  all: z.boolean().nullish().describe("With resume, also takes the schedules whose pause is their own."),
  dry_run: z.boolean().nullish().describe("Only counts the matches, and changes nothing."),
  reason,
});

export const Backfill = f.fields({
  from: f.text(100).describe("The start of the range, inclusive. It must lie within the days of retention."),
  to: f.text(100).describe("The end of the range, inclusive."),
});
export const BackfillResult = z.object({ count: z.int(), executions: z.array(Execution) });

export type CreateSchedule = z.infer<typeof CreateSchedule>;
export type UpdateSchedule = z.infer<typeof UpdateSchedule>;
export type Schedule = z.infer<typeof Schedule>;
export type SchedulePage = z.infer<typeof SchedulePage>;
export type ScopeQuery = z.infer<typeof ScopeQuery>;
export type ScheduleFilter = z.infer<typeof ScheduleFilter>;
export type ScheduleQuery = z.infer<typeof ScheduleQuery>;
export type BulkSchedules = z.infer<typeof BulkSchedules>;
export type Backfill = z.infer<typeof Backfill>;
export type BackfillResult = z.infer<typeof BackfillResult>;
