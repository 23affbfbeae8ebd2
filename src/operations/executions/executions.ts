import { TicklessError } from "../../contract/errors.js";
import type {
  BulkResult,
  Execution,
  ExecutionFilter,
  ExecutionPage,
  ExecutionQuery,
  HistoryQuery,
} from "../../contract/executions.js";
import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { CANCELLED_BY_CALLER } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { advancePast } from "../../engine/drain/advance.js";
import type { Invocation } from "../../engine/invocation.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { guarded, StaleReadError, untilFresh } from "../../store/database.js";
import { recordCancel } from "../../store/executions/cancel.js";
import * as store from "../../store/executions/read.js";
import { reopenExecution, reopenExecutions } from "../../store/executions/replay.js";
import { type Outcome, settleAndAdvance } from "../../store/executions/settle.js";
import type { Scope } from "../../store/scope.js";
import { authorize, type Call, mayUseWorkflow, notFound, requireFilter } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { type Counted, conditionOf } from "../monitoring/trouble.js";
import { pageEnd, readPage } from "../pages.js";
import { COUNT, EXECUTION } from "../repeats.js";
import { requireRunnable } from "../schedules/checks.js";
import { loadSchedule } from "../schedules/read.js";
import { scheduleCancelled } from "../schedules/run.js";
import { guardRunCount, roomForRuns } from "../schedules/run-quota.js";
import { readRange } from "../time-range.js";
import { presentExecution } from "./present.js";

const RETRYABLE: ExecutionStatus[] = ["failed", "cancelled", "skipped", "missed"];
const RETRIES_PER_CALL = 5000;

export async function getExecution(call: Call, id: string): Promise<Execution> {
  return presentExecution(await loadExecution(call, authorize(call, "schedules:read"), id));
}

/** With `counted`, it lists the executions behind one of the dashboard's counts. */
export async function listExecutions(call: Call, query: ExecutionQuery, counted?: Counted): Promise<ExecutionPage> {
  const scope = authorize(call, "schedules:read");
  const search = { ...searchOf(call, query), only: counted && conditionOf(call, counted) };
  const listed = await store.listExecutions(call.database, scope, search, readPage("executions", query));
  return { executions: listed.rows.map(presentExecution), ...pageEnd("executions", listed) };
}

export async function listHistory(call: Call, id: string, query: HistoryQuery): Promise<ExecutionPage> {
  const ref = { id, ...pick(query, ["tenant_id", "workspace_id", "user_id"]) };
  const schedule = await loadSchedule(call, authorize(call, "schedules:read"), ref);
  return listExecutions(call, { ...query, schedule_id: schedule.id });
}

export function cancelExecution(call: Call, id: string): Promise<Execution> {
  const scope = authorize(call, "schedules:write");
  return untilFresh(async () => {
    const execution = await loadExecution(call, scope, id);
    if (execution.status === "cancelled") return presentExecution(execution);
    if (execution.finished_at !== null) {
      throw new TicklessError("wrong_state", `The execution has already ended as ${execution.status}.`);
    }
    const database = guarded(call.database, recordCancel(call.clock.now(), execution, originOf(call)));
    const error = CANCELLED_BY_CALLER[call.caller.door === "dashboard" ? "dashboard" : "api"];
    await intervene({ ...call, database }, execution, { status: "cancelled", error });
    return presentExecution(await loadExecution(call, scope, id));
  });
}

export function retryExecution(call: Call, id: string): Promise<Execution> {
  const scope = authorize(call, "schedules:write");
  const retry = async (): Promise<Execution> => {
    const execution = await loadExecution(call, scope, id);
    if (!mayUseWorkflow(scope, execution.schedule_workflow_id)) {
      throw new TicklessError("forbidden", "Its schedule has moved to a workflow that is not one of this key's.");
    }
    if (execution.is_schedule_cancelled) throw scheduleCancelled();
    await requireRunnable(call, { calendar: execution.calendar, workflow_id: execution.schedule_workflow_id });
    if (!RETRYABLE.includes(execution.status)) {
      const remedy =
        execution.finished_at === null ? "Wait for it to end, or cancel it" : "Trigger the schedule instead";
      throw new TicklessError("wrong_state", `The execution's status is ${execution.status}. ${remedy}.`);
    }
    if ((execution.missed_count ?? 1) > 1) {
      const range = `from ${iso(execution.scheduled_for)} to ${iso(execution.missed_until)}`;
      throw new TicklessError(
        "wrong_state",
        `This row stands for ${execution.missed_count} occurrences. Backfill ${range}, or trigger the schedule if its timing has changed since.`,
      );
    }
    const database = guarded(recording(call, { executions: [id] }), await guardRunCount(call, 1));
    const [row] = (
      await writeAndWake(call.wakeups, () => reopenExecution(database, call.clock.now(), id, originOf(call)))
    ).rows;
    if (!row) throw new StaleReadError();
    return presentExecution(row);
  };
  return once(call, EXECUTION, () => untilFresh(retry));
}

export function retryExecutions(call: Call, filter: ExecutionFilter, isDryRun = false): Promise<BulkResult> {
  const scope = authorize(call, "schedules:write");
  requireFilter(filter);
  const status = filter.status ?? "failed";
  if (!RETRYABLE.includes(status)) {
    throw new TicklessError("invalid_input", `must be one of ${RETRYABLE.join(", ")}.`, "filter.status");
  }
  const search = searchOf(call, { ...filter, status });
  const retry = async (): Promise<BulkResult> => {
    const found = await store.findRetryableIds(call.database, scope, search, RETRIES_PER_CALL + 1);
    const room = found.length > 0 ? await roomForRuns(call) : 0;
    const ids = found.slice(0, Math.min(RETRIES_PER_CALL, room));
    const planned = { count: ids.length, more: found.length > ids.length };
    if (isDryRun || ids.length === 0) return planned;
    const database = guarded(recording(call, planned), await guardRunCount(call, ids.length, room));
    const { count } = await writeAndWake(call.wakeups, () =>
      reopenExecutions(database, call.clock.now(), ids, originOf(call)),
    );
    return { ...planned, count };
  };
  return isDryRun ? retry() : once(call, COUNT, () => untilFresh(retry));
}

/** Writes an outcome from outside any drain, unless the execution has moved on since it was read. */
export async function intervene(
  { clock, database, wakeups }: Invocation,
  execution: store.ExecutionInContext,
  outcome: Outcome,
): Promise<void> {
  const now = clock.now();
  const fence = { ...pick(execution, ["id", "schedule_id", "workflow_id", "attempt"]), from_status: execution.status };
  // Whatever takes the lease off the row that a schedule points at must advance the schedule too.
  const advances = execution.is_next ? [advancePast(execution, execution.attempt > 0)] : [];
  const { settled } = await writeAndWake(wakeups, () =>
    settleAndAdvance(database, now, [{ ...fence, at: now, ...outcome }], advances),
  );
  if (settled === 0) throw new StaleReadError();
}

export async function loadExecution(call: Call, scope: Scope, id: string): Promise<store.ExecutionInContext> {
  const execution = await store.findExecution(call.database, scope, id);
  if (!execution) throw notFound("execution", id);
  return execution;
}

function searchOf({ clock, settings }: Call, filter: ExecutionFilter): store.ExecutionSearch {
  const now = clock.now();
  const { from, to = now } = readRange(filter, now, settings.defaultTimezone ?? "UTC");
  return { ...filter, from, to: Math.min(to, now) };
}
