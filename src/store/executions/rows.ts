import type { ExecutionStatus, PublishStatus, ScopeFields, Trigger } from "../../contract/vocabulary.js";
import { FUNCTION_SET } from "../function-set.js";
import { raw, sql } from "../sql.js";
import type { AttemptReport, ParkedFor } from "./settle.js";
import { STEPS_OF_EXECUTION, type StepRow } from "./steps.js";

export interface ExecutionSummaryRow extends ScopeFields {
  id: string;
  schedule_id: number;
  workflow_id: string;
  trigger: Trigger;
  status: ExecutionStatus;
  publish_status: PublishStatus;
  parked: ParkedFor | null;
  /** What a sequence has stopped for. */
  awaits: "sleep" | "signal" | null;
  attempt: number;
  scheduled_for: number;
  due_at: number | null;
  started_at: number | null;
  finished_at: number | null;
  missed_count: number | null;
  missed_until: number | null;
  error: string | null;
  run_url: string | null;
}

export interface ExecutionRow extends ExecutionSummaryRow {
  /** The reports are keyed by attempt number. */
  attempts: Record<string, AttemptReport>;
  result: string | null;
  steps: StepRow[];
}

/**
 * Matches an execution whose present attempt has had a good answer, as a long job's has that is now running. The settle
 * leaves an earlier attempt's error in its row, and that error is then out of date.
 */
const isAnsweredWell = `(e.attempts -> e.attempt::text is not null and e.attempts -> e.attempt::text ->> 'error' is null)`;
export const IS_ANSWERED_WELL = raw(isAnsweredWell);

const summary = `e.id, e.schedule_id::float8, e.workflow_id, e.tenant_id, e.workspace_id, e.user_id,
  e.trigger, e.status, e.publish_status, e.parked, e.attempt,
  tickless.ms(e.scheduled_for) as scheduled_for, tickless.ms(e.due_at) as due_at,
  tickless.ms(e.started_at) as started_at, tickless.ms(e.finished_at) as finished_at, e.missed_count,
  tickless.ms(e.missed_until) as missed_until, e.run_url,
  case when e.error is null or e.finished_at is not null or not ${isAnsweredWell} then e.error end as error,
  case when e.step_bytes is not null and e.status = 'pending' and e.error is null then (
    select case when bool_or(kind = 'wait') then 'signal' when count(*) > 0 then 'sleep' end
    from ${FUNCTION_SET}.awaited_steps(e.id, e.attempt)) end as awaits`;

export const EXECUTION_SUMMARY_COLUMNS = raw(summary);
export const EXECUTION_COLUMNS = sql`${EXECUTION_SUMMARY_COLUMNS}, e.attempts, e.result, ${STEPS_OF_EXECUTION} as steps`;
