import * as z from "zod";
import { quote } from "./errors.js";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { policyFields, reason } from "./schedules.js";
import { BODY_KINDS, METHODS } from "./vocabulary.js";
import { warningsField } from "./warnings.js";
import { WorkflowLimit, workflowLimits } from "./workflow-limits.js";

const MAX_HEADER_BYTES = 8192;
const RESERVED_HEADER =
  /^(webhook-.*|tickless-.*|host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer)$/i;

export const webhookSecret = z
  .string()
  .trim()
  .refine((value) => {
    const encoded = value.slice("whsec_".length);
    const bytes = Math.floor((encoded.replace(/=+$/, "").length * 3) / 4);
    return value.startsWith("whsec_") && bytes >= 24 && bytes <= 64 && z.base64().safeParse(encoded).success;
  }, "must be whsec_ and then 24 to 64 bytes in base64. Make one with: echo whsec_$(openssl rand -base64 32)");

const headers = z.record(z.string(), z.string().nullable()).superRefine((given, context) => {
  const seen = new Set<string>();
  for (const [name, value] of Object.entries(given)) {
    const refuse = (reason: string): void => context.addIssue(`${quote(name)} ${reason}`);
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) refuse("is not a header name. Use letters, digits and hyphens.");
    else if (RESERVED_HEADER.test(name)) refuse("is set by Tickless. Remove it.");
    else if (seen.has(name.toLowerCase())) refuse("is given twice. Keep one.");
    else if (value && /[^\t -~]/.test(value.trim()))
      refuse("has a line break or a character outside ASCII. Encode it.");
    seen.add(name.toLowerCase());
  }
  if (JSON.stringify(given).length > MAX_HEADER_BYTES) context.addIssue("are over 8 KiB in all. Send fewer.");
});

const PolicyDefaults = f.fields(policyFields).meta({ id: "PolicyDefaults" });

const WorkflowBatch = f
  .fields({
    size: f.integer(2, LIMITS.executionsInBatch).describe("The most executions in one webhook."),
    mix_tenants: z
      .boolean()
      .nullish()
      .describe("Whether one webhook may hold executions of several tenants. The default is false."),
  })
  .meta({ id: "WorkflowBatch" });

/** Everything but the address and the secret, which an app gives once for all its workflows. */
export const workflowFields = {
  description: f.text(1000).nullish().describe("What the workflow is for."),
  headers: headers
    .nullish()
    .describe(
      "Sent with each request, and stored encrypted. They take 8 KiB in all, and no name may start with webhook- or tickless-. A read shows null for each value, and null sent back keeps it.",
    ),
  method: f.oneOf(METHODS).nullish().describe("The default is POST. A GET has no body."),
  body: f
    .oneOf(BODY_KINDS)
    .nullish()
    .describe(
      "What is sent: the whole envelope (the default), only the schedule's params as JSON, or that string unquoted as text.",
    ),
  timeout_secs: f
    .integer(1, 86_400)
    .nullish()
    .describe(
      "How long to wait for an answer. The default is 30. Vercel allows 240 and other hosts 600, though Workers may give up after 120.",
    ),
  execution_timeout_secs: f
    .integer(1, 30 * 86_400)
    .nullish()
    .describe(
      "How long a consumer that promised a callback may be silent before that counts as a crash. The default is 3600.",
    ),
  max_concurrency: f.integer(1, 100_000).nullish().describe("How many executions may run at once."),
  limits: workflowLimits.nullish().describe("Up to four rates or concurrency limits."),
  batch: WorkflowBatch.nullish().describe(
    "Sends executions that are due together in one schedule.batch webhook of at most 1 MiB. Nothing waits to fill a batch, and limits still count executions. It needs the envelope as the body.",
  ),
  defaults: PolicyDefaults.nullish().describe(
    "The policy of its schedules. It fills what a create leaves out, and what a PATCH sets to null. Changing it changes no stored schedule, except declared ones.",
  ),
  restored: f.restored,
};

const editableFields = {
  ...workflowFields,
  secret: webhookSecret
    .nullish()
    .describe("Signs its webhooks: whsec_ and 24 to 64 bytes in base64. By default one is generated."),
  ...f.ignored("id", "app", "paused", "created_at", "updated_at", "warnings"),
};

export const PutWorkflow = f
  .fields({ url: f.url.describe("The public https address to call."), ...editableFields })
  .meta({ id: "PutWorkflow" });
export const UpdateWorkflow = f
  .fields({ url: f.url.optional().describe("The public https address to call."), ...editableFields })
  .meta({ id: "UpdateWorkflow" });
export const RotateSecret = f.fields({
  secret: webhookSecret.nullish().describe("The new secret. By default one is generated."),
});
export const PauseWorkflow = f.fields({ reason });
export const WorkflowId = f.fields({ id: f.identifier });
export const PageQuery = f.fields(f.pageFields);

export const Workflow = z
  .object({
    id: z.string().describe("Up to 128 letters, digits, spaces or . _ : -"),
    app: z.string().nullable().describe("The app that declares it in code, if any."),
    url: z.string(),
    description: z.string().nullable(),
    headers: z.record(z.string(), z.null()),
    method: z.enum(METHODS),
    body: z.enum(BODY_KINDS),
    timeout_secs: z.int(),
    execution_timeout_secs: z.int(),
    max_concurrency: z.int().nullable(),
    limits: z.array(WorkflowLimit),
    batch: WorkflowBatch.nullable(),
    defaults: PolicyDefaults,
    paused: z.boolean().describe("Whether its deliveries are held."),
    created_at: f.instant,
    updated_at: f.instant,
  })
  .meta({ id: "Workflow" });

export const Secret = z.object({ secret: z.string() });
export const SavedWorkflow = z.object({ ...Workflow.shape, ...warningsField });
export const WorkflowWithSecret = z.object({ ...SavedWorkflow.shape, ...Secret.shape });
export const WorkflowPage = z.object({ workflows: z.array(Workflow), ...f.pageAnswer });

export type PolicyDefaults = z.infer<typeof PolicyDefaults>;
export type PutWorkflow = z.infer<typeof PutWorkflow>;
export type UpdateWorkflow = z.infer<typeof UpdateWorkflow>;
export type PageQuery = z.infer<typeof PageQuery>;
export type Workflow = z.infer<typeof Workflow>;
export type SavedWorkflow = z.infer<typeof SavedWorkflow>;
export type WorkflowWithSecret = z.infer<typeof WorkflowWithSecret>;
export type WorkflowPage = z.infer<typeof WorkflowPage>;
