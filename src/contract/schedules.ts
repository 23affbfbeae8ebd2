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
  params: z.unknown().optional(),
  task_text: z.string().nullish(),
  target_node_id: z.string().nullish(),
  initial_state: z.unknown().optional(),
  request_context: f.jsonObject.nullish(),
  metadata: f.jsonObject.nullish(),
};

export const policyFields = {
  priority: f.integer(-1_000_000, 1_000_000).nullish().describe("Higher starts first. Default 0."),
  max_retries: f
    .integer(0, 100)
    .nullish()
    .describe("By default a run is retried for a day, or until the next occurrence."),
  retry_delay_secs: f.integer(0, 3600).nullish().describe("Doubles with each retry. Default 10."),
  overlap: f.oneOf(["allow", "skip", "queue"]).nullish(),
  catch_up: f.oneOf(["latest", "all"]).nullish(),
  expires_after_secs: f.integer(1, YEAR_SECS).nullish(),
  jitter_secs: f.integer(0, 86_400).nullish(),
  max_runs: f.integer(1, 1_000_000_000).nullish(),
};

export const label = f.text(LIMITS.nameCharacters).nullish();

export const tags = z
  .array(f.tag)
  .max(MAX_TAGS, `has over ${MAX_TAGS} tags. Keep ${MAX_TAGS}, and put the rest in metadata.`)
  .overwrite((given) => [...new Set(given)])
  .nullish()
  .describe("For the filter `tag`.");

/** Why, for the schedule's events. */
export const reason = f.text(500).trim().nullish();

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
  "snoozed_until",
  "paused_until",
  "pause_reason",
] as const;

const editableFields = {
  workflow_id: f.identifier.nullish(),
  url: f.url.nullish().describe("Finds or creates the workflow for this address."),
  label,
  tags,
  paused: z.boolean().nullish(),
  paused_in_bulk: z
    .boolean()
    .nullish()
    .describe("With paused, gives a new schedule a pause that a bulk resume undoes."),
  if_past: f
    .oneOf(["refuse", "run", "skip"])
    .nullish()
    .describe("For a one-off whose time has passed. Default refuse."),
  ...f.scopeFields,
  ...timingFields,
  ...contentFields,
  ...policyFields,
  ...f.ignored(...READ_ONLY_FIELDS),
};

export const CreateSchedule = f
  .fields({
    ...editableFields,
    key: key.nullish(),
    if_exists: f
      .oneOf(["update", "restart", "keep"])
      .nullish()
      .describe("If a schedule has the key: update it (the default), also count its delay from now, or keep it."),
  })
  .meta({ id: "CreateSchedule" });
// A declared schedule's own key passes here, so that editing one is refused for the true reason.
export const UpdateSchedule = f
  .fields({
    ...editableFields,
    key: f.text(400).nullish(),
    if_exists: f.oneOf(["update", "restart"]).nullish().describe("restart counts its delay from now."),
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
    .meta({ minItems: 1, maxItems: LIMITS.batchSize }),
});

const nullableText = z.string().nullable();

export const Schedule = z
  .object({
    id: z.int(),
    key: nullableText,
    label: nullableText,
    tags: z.array(z.string()),
    workflow_id: z.string(),
    app: nullableText.describe("The app that declares it, if any."),
    status: z.enum(SCHEDULE_STATUSES),
    description: z.string().describe("Its timing in words."),
    next_run_at: f.instant.nullable(),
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
    run_count: z.int().describe("Occurrences that count towards max_runs."),
    last_execution: ExecutionSummary.nullable(),
    created_at: f.instant,
    updated_at: f.instant,
    ...warningsField,
  })
  .meta({ id: "Schedule" });

export const ScheduleList = z.object({ schedules: z.array(Schedule) });
export const SchedulePage = z.object({ schedules: z.array(Schedule), ...f.pageAnswer });

/** Narrows where the id or key in the path is looked up. */
export const ScopeQuery = f.fields({ ...f.scopeFields, workflow_id: f.identifier.nullish() });
export const ScheduleFilter = f.fields({
  status: f.oneOf(SCHEDULE_STATUSES).nullish(),
  workflow_id: f.identifier.nullish(),
  ...f.scopeFields,
  q: f.name.nullish().describe("Part of the label or key, in any letter case."),
  tag: f.tag.nullish(),
});
export const alarms = f.flagInQuery.optional().describe("False leaves out the alarms of Mastra apps.");
export const ScheduleQuery = f.fields({ ...ScheduleFilter.shape, alarms, ...f.pageFields });
export const BulkSchedules = f.fields({
  action: f.oneOf(["pause", "resume", "cancel", "delete"]),
  filter: bulkFilter(ScheduleFilter.shape),
  all: z.boolean().nullish().describe("With resume, also takes the schedules whose pause is their own."),
  dry_run: z.boolean().nullish().describe("Only count."),
  reason,
});

export const Backfill = f.fields({ from: f.text(100), to: f.text(100) });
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
