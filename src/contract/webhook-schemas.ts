/** The webhooks, for the OpenAPI document. The engine and the SDK use the plain types, and so need not load zod. */

import * as z from "zod";
import { Callback } from "./executions.js";
import * as f from "./fields.js";
import { StoredStep } from "./sequences.js";
import { TRIGGERS } from "./vocabulary.js";
import type * as types from "./webhook.js";

const nullableText = z.string().nullable();

export const WebhookHeaders = z.object({
  "webhook-id": z
    .string()
    .describe("The execution's id, the same for every attempt. A batch has an id of its own, which is never repeated."),
  "webhook-timestamp": z.string().describe("Unix seconds."),
  "webhook-signature": z.string().describe("Per Standard Webhooks, with the workflow's secret."),
});

export const ScheduleFired = z
  .object({
    type: z.literal("schedule.fired"),
    timestamp: f.instant,
    data: z.object({
      execution_id: z.string().describe("The same for every attempt. Use it to drop repeats."),
      schedule_id: z.int().describe("The schedule that fired."),
      schedule_key: nullableText.describe("Its key, if it has one."),
      workflow_id: z.string(),
      label: nullableText,
      scheduled_for: f.instant.describe("The time that the run is for. Compute from this, not from your own clock."),
      timezone: nullableText,
      attempt: z.int().describe("The number of this attempt, from 1."),
      trigger: z.enum(TRIGGERS),
      tenant_id: nullableText,
      workspace_id: nullableText,
      user_id: nullableText,
      params: z.unknown(),
      task_text: nullableText,
      target_node_id: nullableText,
      initial_state: z.unknown(),
      request_context: f.jsonObject.nullable(),
      metadata: f.jsonObject.nullable(),
      callback_url: z.string().describe("Where to report on work that outlasts the request."),
      steps: z
        .array(StoredStep)
        .nullish()
        .describe(
          "The steps that a sequence has stored, if it has any. It is null if they are over 64 KiB, and must be fetched with GET at callback_url/steps.",
        ),
    }),
  })
  .meta({ id: "ScheduleFired" }) satisfies z.ZodType<types.ScheduleFired>;

export const ScheduleBatch = z
  .object({
    type: z.literal("schedule.batch"),
    timestamp: f.instant.describe("When it was sent."),
    data: z.object({
      executions: z
        .array(ScheduleFired.shape.data)
        .describe("Each is the data of a schedule.fired webhook. Drop repeats by execution_id."),
    }),
  })
  .meta({ id: "ScheduleBatch" }) satisfies z.ZodType<types.ScheduleBatch>;

export const BatchAnswer = z
  .object({
    results: z
      .record(z.string(), Callback)
      .optional()
      .describe("A callback's body for each execution_id. An execution that has none is retried."),
    error: z.string().optional().describe("Why the executions that have no result failed."),
  })
  .meta({ id: "BatchAnswer" });

const counts = { failed: z.int(), missed: z.int(), skipped: z.int(), retrying: z.int() };

const AlertedSchedule = z.object({
  schedule_id: z.int(),
  label: nullableText,
  ...counts,
  last_execution_id: z.string(),
  last_execution_url: z.string(),
  last_error: nullableText,
});

export const ExecutionsAlert = z
  .object({
    type: z.literal("executions.alert"),
    timestamp: f.instant,
    text: z.string(),
    data: z.object({
      text: z.string(),
      ...counts,
      workflows: z.array(z.object({ workflow_id: z.string(), ...counts, schedules: z.array(AlertedSchedule) })),
    }),
  })
  .meta({ id: "ExecutionsAlert" }) satisfies z.ZodType<types.ExecutionsAlert>;
