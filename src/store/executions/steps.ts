// The steps of sequences, which schema/functions/shared/sequences.sql explains.
import type { Calendar } from "../../calendar/stepping.js";
import { SEQUENCE_LIMITS, type StepKind, type StepStatus } from "../../contract/steps.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, raw, sql } from "../sql.js";

export interface StepRow {
  name: string;
  count: number;
  kind: StepKind;
  status: Exclude<StepStatus, "cancelled">;
  /** The latest attempt that has asked for the step. */
  attempt: number;
  signals: string[] | null;
  started_at: number;
  until: number | null;
  finished_at: number | null;
  /** JSON text. */
  result: string | null;
  error: string | null;
  /** How many failed steps the code had been told of when it asked for this one. */
  failures_before: number | null;
}

/** The steps of the execution aliased `e`, in the order in which they were first reported. */
export const STEPS_OF_EXECUTION = raw(`to_json(array(
  select to_json(step) from (
    select t.name, t.count, t.kind, t.status, t.attempt, t.signals, tickless.ms(t.started_at) as started_at,
      tickless.ms(t.until) as until, tickless.ms(t.finished_at) as finished_at, t.result, t.error,
      t.failures_before
    from tickless.steps t where t.execution_id = e.id order by t.position) step))`);

export interface StepWrite extends Pick<StepRow, "name" | "count" | "kind" | "status" | "attempt" | "started_at"> {
  execution_id: string;
  signals?: string[] | null;
  /** It is left out if it cannot be worked out without the schedule's calendar. */
  until?: number;
  /** Whether `until` has been worked out with the calendar. If not, and the calendar matters, nothing is stored. */
  knows_calendar: boolean;
  result?: string;
  error?: string;
  failures_before?: number | null;
}

export type StepRefusal =
  { refusal: "superseded" | "batch" | "steps" | "results" } | { refusal: "kind"; kind: StepKind };

export type StepWritten =
  /** `step` is a StoredStep, as JSON text. */
  { step: string; must_yield: boolean; timeout_secs: number | null } | { calendar: Calendar } | StepRefusal;

export async function storeStep(database: Database, now: number, write: StepWrite): Promise<StepWritten> {
  const limits = { max_steps: SEQUENCE_LIMITS.steps, max_result_bytes: SEQUENCE_LIMITS.resultsBytes };
  const { written } = await database.one<{ written: StepWritten }>(
    sql`select ${FUNCTIONS}.store_step(${at(now)}, ${JSON.stringify({ ...write, ...limits })}) as written`,
  );
  return written;
}

/** Finds nothing unless the attempt is still running. `steps` is a list of StoredStep, as JSON text. */
export async function findStoredSteps(
  database: Database,
  id: string,
  attempt: number,
): Promise<{ steps: string; must_yield: boolean } | undefined> {
  const [row] = await database.query<{ steps: string; must_yield: boolean }>(sql`
    select ${FUNCTIONS}.stored_steps(e.id) as steps, ${FUNCTIONS}.must_yield(e) as must_yield
    from tickless.executions e where id = ${id} and (attempt = ${attempt} and status in ('running', 'suspended')) is true`);
  return row;
}
