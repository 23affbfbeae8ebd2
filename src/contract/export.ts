import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { Schedule } from "./schedules.js";
import { warningsField } from "./warnings.js";
import { Workflow } from "./workflows.js";

export const ExportedSchedule = Schedule.omit({
  status: true,
  description: true,
  next_run_at: true,
  run_count: true,
  last_execution: true,
  warnings: true,
  updated_at: true,
})
  .extend({
    paused: z.boolean(),
    follows_working_days: z
      .boolean()
      .optional()
      .describe("How the timing reads its calendar. It is there only if that makes a difference."),
  })
  .meta({ id: "ExportedSchedule", description: "Its timing has fixed times, and max_runs is what is left." });

export const ExportedWorkflow = Workflow.omit({ created_at: true, updated_at: true })
  // An earlier release refuses to import a field that it does not know, so these are there only if they are set.
  .partial({ defaults: true, batch: true })
  .extend({ secret: z.string(), headers: z.record(z.string(), z.string()) })
  .meta({ id: "ExportedWorkflow" });

const limit = f.pageFields.limit;
export const ScheduleExportQuery = f.fields({
  after: f.integerInQuery(0, Number.MAX_SAFE_INTEGER).optional().describe("The `next` of the page before."),
  limit,
});
export const WorkflowExportQuery = f.fields({
  after: f.text(LIMITS.nameCharacters).optional().describe("The `next` of the page before."),
  limit,
});

const NEXT = "The `after` of the next page, or null at the end.";
export const ScheduleExport = z.object({
  schedules: z.array(ExportedSchedule),
  next: z.int().nullable().describe(NEXT),
  ...warningsField,
});
export const WorkflowExport = z.object({
  workflows: z.array(ExportedWorkflow),
  next: z.string().nullable().describe(NEXT),
});

export type ExportedSchedule = z.infer<typeof ExportedSchedule>;
export type ExportedWorkflow = z.infer<typeof ExportedWorkflow>;
export type ScheduleExportQuery = z.infer<typeof ScheduleExportQuery>;
export type WorkflowExportQuery = z.infer<typeof WorkflowExportQuery>;
export type ScheduleExport = z.infer<typeof ScheduleExport>;
export type WorkflowExport = z.infer<typeof WorkflowExport>;
