import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { contentFields, label, policyFields, tags } from "./schedules.js";
import { timingFields } from "./timing.js";
import { warningsField } from "./warnings.js";
import { webhookSecret, workflowFields } from "./workflows.js";

/** The length is checked first, so that a huge list is refused before its items are read. */
function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .preprocess((items, context) => {
      if (Array.isArray(items) && items.length > LIMITS.batchSize) {
        context.addIssue(`has ${items.length} items. Declare at most ${LIMITS.batchSize} in one app.`);
      }
      return items;
    }, z.array(item))
    .meta({ maxItems: LIMITS.batchSize });
}

export const DeclaredSchedule = f
  .fields({
    id: f.name.nullish().describe("Tells a workflow's entries apart. Required when there are several."),
    label,
    tags,
    ...timingFields,
    ...contentFields,
    ...policyFields,
  })
  .meta({ id: "DeclaredSchedule" });

export const DeclaredWorkflow = f
  .fields({
    id: f.identifier.describe("The workflow's id, which is unique in the deployment."),
    // One entry is read as a list of one: a union would hide which field is at fault.
    schedule: z
      .preprocess((given) => (Array.isArray(given) ? given : [given]), listOf(DeclaredSchedule))
      .nullish()
      .describe("A list of entries, or one entry alone."),
    ...workflowFields,
  })
  .meta({ id: "DeclaredWorkflow" });

export const SyncApp = f.fields({
  url: f.url.describe("The public address of the app's handler."),
  secret: webhookSecret.describe("Signs the webhooks of all its workflows."),
  deployed_at: f.text(100).nullish().describe("The build's time, with an offset. Default: now."),
  workflows: listOf(DeclaredWorkflow).describe("All of its workflows, with their schedules."),
});
export const SyncQuery = f.fields({
  dry_run: f.flagInQuery.optional().describe("Only report what would change."),
  force: f.flagInQuery
    .optional()
    .describe("Accept an older deployed_at, for a rollback, or replace another app that has this name."),
  merge: f.flagInQuery.optional().describe("Keep the workflows and schedules that the request leaves out."),
});
export const AppId = f.fields({ app: f.identifier });

const keys = z.array(z.string());
export const SyncResult = z
  .object({
    created: keys.describe("New entries, and removed ones that have returned."),
    updated: keys,
    deleted: keys.describe("Entries that are no longer declared. Their schedules are cancelled."),
    unchanged: keys,
    ...warningsField,
  })
  .meta({ id: "SyncResult" });

export const App = z
  .object({
    id: z.string(),
    url: z.string(),
    deployed_at: f.instant,
    workflows: z.array(z.string()).describe("The ids of its workflows."),
    schedules: keys.describe("The keys of its schedules."),
    created_at: f.instant,
    updated_at: f.instant,
  })
  .meta({ id: "App" });
export const AppPage = z.object({ apps: z.array(App), ...f.pageAnswer });

export type DeclaredSchedule = z.infer<typeof DeclaredSchedule>;
export type DeclaredWorkflow = z.infer<typeof DeclaredWorkflow>;
export type SyncApp = z.infer<typeof SyncApp>;
export type SyncQuery = z.infer<typeof SyncQuery>;
export type SyncResult = z.infer<typeof SyncResult>;
export type App = z.infer<typeof App>;
export type AppPage = z.infer<typeof AppPage>;

/** A sync as a caller may write it. */
export interface AppManifest extends Omit<SyncApp, "workflows"> {
  workflows: (Omit<DeclaredWorkflow, "schedule"> & { schedule?: DeclaredSchedule | DeclaredSchedule[] | null })[];
}
