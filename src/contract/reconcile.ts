import * as z from "zod";
import { bulkFilter, narrowing } from "./bulk-filter.js";
import { TicklessError } from "./errors.js";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";
import { parseInput } from "./parse.js";
import { CreateSchedule, NewKey, policyFields, ScheduleFilter } from "./schedules.js";
import { tidy } from "./tidy.js";
import { warningsField } from "./warnings.js";

const { tenant_id, workspace_id, user_id, tag, q } = ScheduleFilter.shape;
const filterFields = { tenant_id, workspace_id, user_id, tag, q };
const scheduleId = f.integer(1, Number.MAX_SAFE_INTEGER);

const stepFields = {
  since: f
    .integer(0, Number.MAX_SAFE_INTEGER)
    .describe("The `since` of the set's first page. A schedule that was written after that page is left as it is."),
  filter: narrowing(bulkFilter(filterFields)).describe("The conditions under which the set was listed."),
  dry_run: z.boolean().nullish().describe("If true, the answer says what would happen, and nothing is written."),
};

export const ReconcileSetQuery = f.fields({
  ...filterFields,
  after: f.integerInQuery(0, Number.MAX_SAFE_INTEGER).optional().describe("The `next` of the page before."),
});

const ReconcileMember = z
  .object({
    id: z.int().describe("The schedule's id."),
    name: z.string().describe("A digest of the schedule's key and scope."),
    fingerprint: z.string().describe("A digest of the schedule's timing, content, label, tags and policy."),
    pause: z.enum(["own", "bulk"]).optional().describe("The kind of pause that the schedule has, if it is paused."),
    max_retries: z
      .int()
      .optional()
      .describe("An earlier release's default, which this schedule keeps while its row leaves the field out."),
  })
  .meta({ id: "ReconcileMember" });

export const ReconcileSet = z.object({
  members: z.array(ReconcileMember).describe("Up to 5,000 of the set's schedules, in order of id."),
  next: z.int().nullable().describe("The `after` of the next page, or null at the end."),
  since: z.int().describe("A mark of this moment. Send the first page's mark with each later step."),
  defaults: z
    .object({
      ...f.scopeFields,
      ...policyFields,
      tags: z.array(z.string()).optional(),
      timezone: z.string().optional(),
    })
    .describe("What a row gets for the fields that it leaves out, from the workflow, the filter and the API key."),
});

const ReconcileRow = f
  .fields({
    ...CreateSchedule.omit({ workflow_id: true, url: true }).shape,
    key: NewKey.shape.key.describe("Names the row's schedule, together with the scope fields."),
    schedule_id: scheduleId
      .nullish()
      .describe("The member that had this key when the set was listed. If it is gone by now, it is not made again."),
  })
  .meta({ id: "ReconcileRow" });

const rowsOf = <Row extends z.ZodType>(row: Row): z.ZodArray<Row> =>
  z.array(row).max(LIMITS.batchSize, `has over ${LIMITS.batchSize} items. Send the rest in another request.`);

export const ReconcileRows = f.fields({
  ...stepFields,
  rows: rowsOf(ReconcileRow).describe("Up to 1,000 recurring schedules, each as in a create. Each is judged alone."),
});

const RowResult = z.object({
  outcome: z.enum(["created", "updated", "unchanged", "refused"]).describe("What became of the row."),
  id: z.int().nullable().describe("The schedule that had the row's key already, if any. Do not cancel it."),
  detail: z.string().optional().describe("Why the row was refused, and what to write instead."),
  ...warningsField,
});

export const ReconciledRows = z.object({
  results: z
    .array(RowResult)
    .describe("One result for each row, in order. If costly timings end the list early, send the other rows again."),
});

export const ReconcileCancel = f.fields({
  ...stepFields,
  ids: z
    .array(scheduleId)
    .max(LIMITS.bulkPageSize, `has over ${LIMITS.bulkPageSize} items. Send the rest in another request.`)
    .describe("Up to 500 members of the set that no row named."),
  total: f
    .integer(0, Number.MAX_SAFE_INTEGER)
    .nullish()
    .describe("How many schedules the reconcile has yet to cancel, with these. The default is the number of `ids`."),
  force: z.boolean().nullish().describe("If true, the call may cancel over half of a set of ten or more."),
});

export const ReconcileCancelled = z.object({
  count: z.int().describe("How many schedules were cancelled."),
  left: z.array(z.int()).describe("The ids that costly timings left no time for. Send them again."),
});

export type ReconcileSetQuery = z.infer<typeof ReconcileSetQuery>;
export type ReconcileMember = z.infer<typeof ReconcileMember>;
export type ReconcileSet = z.infer<typeof ReconcileSet>;
export type ReconcileRow = z.infer<typeof ReconcileRow>;
export type ReconcileRows = z.infer<typeof ReconcileRows>;
export type RowResult = z.infer<typeof RowResult>;
export type ReconciledRows = z.infer<typeof ReconciledRows>;
export type ReconcileCancel = z.infer<typeof ReconcileCancel>;
export type ReconcileCancelled = z.infer<typeof ReconcileCancelled>;
export type ReconcileFilter = NonNullable<ReconcileRows["filter"]>;

const RowName = z.object({ key: NewKey.shape.key, ...f.scopeFields });

/** A row that did not pass its schema has a `refusal`, and no field but its key and scope, if those can be read. */
export type ReadRow = Partial<ReconcileRow> & { refusal?: string };
export type ReadRows = Omit<ReconcileRows, "rows"> & { rows: ReadRow[] };

const WithUnreadRows = f.fields({ ...stepFields, rows: rowsOf(z.unknown()) });

/** Reads a body of `ReconcileRows` so that a bad row refuses only itself (P10). */
export function readReconcileRows(body: unknown): ReadRows {
  const given = (body as { rows?: unknown } | null)?.rows;
  // The rows are hidden from the check of the whole body, which would refuse it for a NUL character in any of them.
  const outline = Array.isArray(given) ? { ...(body as object), rows: given.map(() => null) } : body;
  return { ...parseInput(WithUnreadRows, tidy(WithUnreadRows, outline)), rows: (given as unknown[]).map(readRow) };
}

function readRow(row: unknown): ReadRow {
  try {
    return parseInput(ReconcileRow, tidy(ReconcileRow, row));
  } catch (error) {
    if (!(error instanceof TicklessError)) throw error;
    const name = RowName.safeParse(row).data;
    const isStorable = !/[\0\p{Surrogate}]/u.test(Object.values(name ?? {}).join(" "));
    return { ...(isStorable && name), refusal: error.message };
  }
}
