import type { ExecutionStatus, PublishStatus } from "../../contract/vocabulary.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, sql } from "../sql.js";

/** `held`: its workflow is paused. `capacity` and `scope` both wait for a concurrency, the second at a gate. */
export type ParkedFor = "held" | "capacity" | "overlap" | "rate" | "scope";

/** What is stored of one attempt. */
export interface AttemptReport {
  at?: number;
  duration_ms?: number;
  http_status?: number;
  error?: string;
  response?: string;
  snoozed?: true;
}

/** What becomes of an execution. */
export interface Outcome {
  status: ExecutionStatus;
  /** The next look, for one that stays pending or running. */
  due_at?: number;
  parked?: ParkedFor;
  gate?: string | null;
  /** Gives back the attempt that the claim spent. */
  unstarted?: boolean;
  /** The start that a rate had granted it, if that went unused. */
  send_at?: number | null;
  /** The consumer put it off, so the attempt does not count against `max_retries`. */
  snoozed?: boolean;
  /** Raises no alert. */
  quiet?: boolean;
  publish_status?: PublishStatus;
  report?: AttemptReport;
  /** JSON text. */
  result?: string;
  error?: string;
  run_url?: string;
  missed_count?: number;
  missed_until?: number;
}

/** A drain is fenced by its `claim_token`; a callback or a cancel by the attempt and the `from_status` that it read. */
export interface FencedOutcome extends Outcome {
  id: string;
  schedule_id: number;
  workflow_id: string;
  attempt: number;
  claim_token?: string;
  from_status?: ExecutionStatus;
  at: number;
}

export interface Advance {
  schedule_id: number;
  /** Nothing happens unless the schedule still points at this execution. */
  execution_id: string;
  next: number | null;
  /** Whether the execution counts towards `max_runs`. */
  runs: 0 | 1;
  /** Its next occurrence could not be worked out. */
  pauses?: boolean;
}

/** A write answers the times at which it made something due, for the writer to arm. */
export interface Written {
  due: number[];
}

export interface Settled extends Written {
  /** How many outcomes passed their fence. */
  settled: number;
  /** Whether any execution, of whichever workflow, is due and unclaimed. */
  is_any_due: boolean;
}

export async function settleAndAdvance(
  database: Database,
  now: number,
  outcomes: FencedOutcome[],
  advances: Advance[],
): Promise<Settled> {
  const { written } = await database.one<{ written: Settled }>(sql`
    select ${FUNCTIONS}.settle_executions(${at(now)}, ${JSON.stringify(outcomes)}, ${JSON.stringify(advances)}) as written`);
  return written;
}
