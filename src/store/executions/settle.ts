// The calls of settle_executions.sql and settle_one_by_one.sql, which write outcomes and advance schedules.
import type { ExecutionStatus, PublishStatus } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import type { Failing } from "../../core/retry.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, type Sql, sql } from "../sql.js";

/**
 * Why an execution is parked. `held` means that its workflow is paused, and `paused` that its schedule is. `capacity`
 * waits for the whole workflow's concurrency, and `scope` for any other concurrency. Those two and `rate` wait at a
 * gate. `overlap` waits for another run of its schedule.
 */
export type ParkedFor = "held" | "capacity" | "overlap" | "rate" | "scope" | "paused";

/** What is stored of one attempt. */
export interface AttemptReport {
  at?: number;
  duration_ms?: number;
  http_status?: number;
  /** How many executions the request carried, if it was a batch. */
  batch_size?: number;
  error?: string;
  response?: string;
  snoozed?: true;
  /** Present if the attempt failed and a retry was planned. */
  failing?: Failing;
}

/** What becomes of an execution. */
export interface Outcome {
  status: ExecutionStatus;
  /** When the engine must next look at an execution that stays pending or running. */
  due_at?: number;
  parked?: ParkedFor;
  gate?: string | null;
  /** No request was sent, so the attempt that the claim spent is given back. */
  unstarted?: boolean;
  /** The start time that a rate granted it, if that went unused and can be given back. */
  send_at?: number | null;
  /** The consumer put it off, so the attempt does not count against `max_retries`. */
  snoozed?: boolean;
  /** It is a sequence at a sleep or a wait. The store takes `due_at` from its steps, unless none is open. */
  waiting?: boolean;
  /** The retry that replaces this failure's if the attempt has stored a step, since each step has retries of its own. */
  afresh?: { due_at: number; failing: Failing };
  /** The outcome was asked for, so it raises no alert. */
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

/**
 * An outcome that is written only if it is still current. A drain's must match the execution's `claim_token`. That of a
 * callback or a cancel must match the attempt and the `from_status` that it read.
 */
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
  /** Pauses the schedule, because its next occurrence could not be worked out. */
  pause_reason?: string;
}

/** Every write returns the times at which it made something due, so that its caller can arm them. */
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
  return (await database.one<{ written: Settled }>(settleStatement(now, outcomes, advances))).written;
}

export function settleStatement(now: number, outcomes: FencedOutcome[], advances: Advance[]): Sql {
  return sql`
    select ${FUNCTIONS}.settle_executions(${at(now)},
      ${JSON.stringify(outcomes)}, ${JSON.stringify(advances)}) as written`;
}

export interface SettledOneByOne extends Pick<Settled, "due" | "is_any_due"> {
  /** The entries that could not be written as they were. */
  refusals: { execution_id: string; error: string }[];
}

/** Writes each entry by itself. A refused outcome fails its execution, and a refused advance pauses its schedule. */
export async function settleOneByOne(
  database: Database,
  now: number,
  entries: { outcome?: FencedOutcome; advance: Advance | null }[],
): Promise<SettledOneByOne> {
  const rows = entries.map(({ outcome, advance }) => ({
    schedule_id: (outcome ?? advance)?.schedule_id,
    advance,
    ...(outcome && {
      ...pick(outcome, ["workflow_id", "status"]),
      outcome: JSON.stringify(outcome),
      fence: pick(outcome, ["id", "schedule_id", "workflow_id", "attempt", "claim_token", "at"]),
    }),
  }));
  const { written } = await database.one<{ written: SettledOneByOne }>(sql`
    select ${FUNCTIONS}.settle_one_by_one(${at(now)}, ${JSON.stringify(rows)}) as written`);
  return written;
}
