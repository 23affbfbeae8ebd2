import type { Exceptions } from "../../calendar/exceptions.js";
import type { WorkingDays } from "../../calendar/types.js";
import type { BodyKind, Method, ScopeFields, Trigger } from "../../contract/vocabulary.js";
import { shareWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { sql } from "../sql.js";
import type { ParkedFor } from "./settle.js";

/** `lapsed`: its lease or its callback deadline ended. The parking reasons mean that it must wait. */
export type ClaimedFor = "deliver" | "lapsed" | "expired" | "skipped" | ParkedFor;

export interface ClaimedExecution extends ScopeFields, Exceptions {
  id: string;
  claimed_for: ClaimedFor;
  /** Where it must wait, for a rate or a scoped concurrency. */
  gate: string | null;
  /** When its workflow's rates let it start. */
  send_at: number | null;
  schedule_id: number;
  workflow_id: string;
  trigger: Trigger;
  traceparent: string | null;
  scheduled_for: number;
  ready_at: number;
  attempt: number;
  /** Attempts that do not count against `max_retries`. */
  earlier_attempts: number;
  replayed: boolean;
  /** Whether an answer or a callback is on record for this attempt. */
  was_heard: boolean;
  /** Whether its schedule still points at it, and so waits for an advance. */
  is_next: boolean;
  /** Whether it is the run of its schedule's snooze. */
  is_snooze: boolean;
  is_alert: boolean;
  key: string | null;
  label: string | null;
  max_retries: number;
  retry_delay_secs: number;
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
  /** A JSON object, present when it is claimed for `deliver`. */
  content: string | null;
}

export interface ClaimedWorkflow {
  id: string;
  url: string;
  origin: string;
  method: Method;
  body: BodyKind;
  sealed: string;
  timeout_secs: number;
  execution_timeout_secs: number;
  paused: boolean;
  has_concurrency: boolean;
  /** The shortest `per` of its rates. */
  shortest_per_secs: number | null;
}

/** What a claim left behind. */
export interface BacklogReport {
  /** Whether more is due that this drain may claim. */
  has_more: boolean;
  /** Whether some destination has no room: it is at its ceiling, or has its share of the drains. */
  is_any_full: boolean;
  next_gate_at: number | null;
  /** The rest is 0 unless the claim was asked to count. Due rows that another drain could claim. */
  rows: number;
  /** How many of them the ceilings and caps would let start now. */
  startable: number;
  other_drains: number;
}

export interface Claim {
  executions: ClaimedExecution[];
  workflows: ClaimedWorkflow[];
  /** Whether a pause has reached its `until`. */
  has_ended_pause: boolean;
  /** The turn of the last tenant served. */
  turn: number;
  backlog: BacklogReport;
}

export interface ClaimRequest {
  now: number;
  token: string;
  drain_id: string;
  max_rows: number;
  max_bytes: number;
  /** Tenants after this turn come first. */
  turn: number;
  /** Made before `now`, so that it leaves whatever has a limit. */
  is_early: boolean;
  /** How long the answer will take, and so how soon after `now` a request under a rate can start. */
  travel_ms: number;
  /** Workflow ids and origins that this drain has no room for. */
  passed_over: string[];
  max_drains: number;
  max_in_flight: number;
  /** 0 skips counting the backlog. */
  count_up_to: number;
}

export async function claimDueExecutions(database: Database, request: ClaimRequest): Promise<Claim> {
  const { claim } = await database.one<{ claim: Claim & { working_days: WorkingDays[] } }>(
    sql`select ${FUNCTIONS}.claim_due_executions(${JSON.stringify(request)}) as claim`,
  );
  shareWorkingDays(claim.executions, claim.working_days);
  return claim;
}

/** Starts a suspended compute, so that the claim does not wait for it. */
export async function ping(database: Database): Promise<void> {
  await database.query(sql`select 1`);
}
