import type { ExecutionStatus, PublishStatus } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import { at, sql } from "./sql.js";

export type ParkedFor = "held" | "capacity" | "overlap";

/** What is stored of one attempt. */
export interface AttemptReport {
  at?: number;
  duration_ms?: number;
  http_status?: number;
  error?: string;
  response?: string;
}

/** What becomes of an execution. */
export interface Fate {
  status: ExecutionStatus;
  /** The next look, for one that stays pending or running. */
  due_at?: number;
  parked?: ParkedFor;
  /** Gives back the attempt that the claim spent. */
  unstarted?: boolean;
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
export interface Outcome extends Fate {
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
}

/** A write answers the times at which it made something due, for the writer to arm. */
export interface Written {
  due: number[];
}

export async function settleAndAdvance(
  database: Database,
  now: number,
  outcomes: Outcome[],
  advances: Advance[],
): Promise<Written & { settled: number }> {
  const { written } = await database.one<{ written: Written & { settled: number } }>(sql`
    select tickless_v2.settle_executions(${at(now)}, ${JSON.stringify(outcomes)}, ${JSON.stringify(advances)}) as written`);
  return written;
}
