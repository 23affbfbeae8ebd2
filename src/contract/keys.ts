import * as z from "zod";
import { narrowing } from "./bulk-filter.js";
import * as f from "./fields.js";
import { PERMISSIONS } from "./vocabulary.js";
import { warningsField } from "./warnings.js";

const Quota = f
  .fields({
    max_schedules: f
      .integer(0, 1_000_000_000)
      .nullish()
      .describe("Live schedules in the key's scope, and as many open manual runs, backfills and retries."),
    min_interval_secs: f
      .integer(1, 366 * 86_400)
      .nullish()
      .describe(
        "The smallest gap between occurrences, and between the key's triggers, backfills and snoozed runs of one schedule.",
      ),
    max_priority: f.integer(-1_000_000, 1_000_000).nullish().describe("The highest priority that the key may give."),
  })
  .meta({ id: "Quota" });

export const CreateKey = f.fields({
  name: f.name.describe("Names the key in events."),
  permissions: z
    .array(f.oneOf(PERMISSIONS))
    .min(1, `is empty. Give some of ${PERMISSIONS.join(", ")}.`)
    .describe("What the key may do. No permission implies another."),
  tenant_id: narrowing(f.scopeId).describe("Confines the key to this tenant."),
  workspace_id: narrowing(f.scopeId).describe("Confines the key to this workspace."),
  user_id: narrowing(f.scopeId).describe("Confines the key to this user."),
  workflow_ids: narrowing(
    z
      .array(f.identifier)
      .min(1, "is empty, which would allow nothing. List workflows, or leave it out for all.")
      .max(100, "has more than 100 workflows. List fewer, or leave it out for all."),
  ).describe("Confines the key to these workflows."),
  quota: Quota.nullish().describe("Bounds what the key may create."),
});

export const ApiKey = z
  .object({
    id: z.string(),
    name: z.string(),
    permissions: z.array(z.enum(PERMISSIONS)),
    tenant_id: z.string().nullable(),
    workspace_id: z.string().nullable(),
    user_id: z.string().nullable(),
    workflow_ids: z.array(z.string()).nullable(),
    quota: Quota.nullable(),
    created_at: f.instant,
  })
  .meta({ id: "ApiKey" });

export const NewApiKey = z.object({
  ...ApiKey.shape,
  key: z.string().describe("Shown only this once."),
  ...warningsField,
});
export const ApiKeyPage = z.object({ keys: z.array(ApiKey), ...f.pageAnswer });
export const ResealResult = z.object({
  count: z.int(),
  more: z.boolean(),
  unreadable: z.array(z.string()).describe("Workflows that none of the configured secrets can open."),
});

export type Quota = z.infer<typeof Quota>;
export type ResealResult = z.infer<typeof ResealResult>;
export type CreateKey = z.infer<typeof CreateKey>;
export type ApiKey = z.infer<typeof ApiKey>;
export type NewApiKey = z.infer<typeof NewApiKey>;
export type ApiKeyPage = z.infer<typeof ApiKeyPage>;
