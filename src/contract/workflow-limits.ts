import * as z from "zod";
import * as f from "./fields.js";
import { SCOPE_FIELDS } from "./vocabulary.js";

const MAX_LIMITS = 4;

export const WorkflowLimit = f
  .fields({
    rate: f.integer(1, 1_000_000).nullish().describe("Starts in each `per`, spread evenly over it."),
    per: f.text(100).nullish().describe("A length of time from 1s to 1d."),
    concurrency: f.integer(1, 100_000).nullish().describe("Executions running at once."),
    by: f.oneOf(SCOPE_FIELDS).nullish().describe("The limit holds for each value of this field, null being one."),
  })
  .meta({ id: "WorkflowLimit", description: "Either rate and per, or concurrency." });

export const workflowLimits = z
  .array(WorkflowLimit)
  .max(MAX_LIMITS, `has more than ${MAX_LIMITS} items. Keep the tightest ones.`);

export type WorkflowLimit = z.infer<typeof WorkflowLimit>;
