// The call of schema/functions/claim_due_executions.sql, which explains the claim's steps.
import type { Exceptions, WorkingDays } from "../../calendar/stepping.js";
import type { BodyKind, Method, ScopeFields, Trigger } from "../../contract/vocabulary.js";
import type { RetryState } from "../../core/retry.js";
import { shareWorkingDays } from "../calendars/working-days.js";
import type { Database } from "../database.js";
import { isCopy } from "../database-identity.js";
import { FUNCTIONS } from "../function-set.js";
import { type Sql, sql } from "../sql.js";
import type { StoredBatch } from "../workflows/workflows.js";
import { type Advance, type FencedOutcome, type ParkedFor, settleStatement, type Written } from "./settle.js";

/**
 * What the drain must do with an execution. `lapsed` means that its lease or its callback deadline has ended, and
 * `superseded` that it is overdue behind a limit and gives way to a later occurrence. `replaced` means that a move or a
 * snooze has outdated it, and it must now give way to the newer run. A `ParkedFor` means that it must be parked for
 * that reason.
 */
export type ClaimedFor = "deliver" | "lapsed" | "expired" | "superseded" | "replaced" | "skipped" | ParkedFor;

export interface ClaimedExecution extends ScopeFields, Exceptions, RetryState {
  id: string;
  claimed_for: ClaimedFor;
  /** The gate at which it must wait, if a limit blocks it. */
  gate: string | null;
  /** When its workflow's rates let it start. */
  send_at: number | null;
  schedule_id: number;
  workflow_id: string;
  trigger: Trigger;
  traceparent: string | null;
  scheduled_for: number;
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
  catch_up: "latest" | "all";
  /** A JSON object, present when it is claimed for `deliver`. */
  content: string | null;
  /** A sequence's stored steps as JSON text, which is `null` if they are too long for a webhook. */
  steps: string | null;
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
  batch: StoredBatch | null;
  /** The shortest `per` of its rates. */
  shortest_per_secs: number | null;
}

/** What is still due after a claim. */
export interface BacklogReport {
  /** Whether more is due that this drain may claim. */
  has_more: boolean;
  /** Whether some destination has no room, because it has reached its ceiling or its share of the drains. */
  is_any_full: boolean;
  next_gate_at: number | null;
  /** How many due rows another drain could claim. This and the counts below are 0 if `count_up_to` was 0. */
  rows: number;
  /** How many of those rows could start now, given the ceilings and the workflows' concurrencies. */
  startable: number;
  other_drains: number;
}

const NO_BACKLOG: BacklogReport = {
  has_more: false,
  is_any_full: false,
  next_gate_at: null,
  rows: 0,
  startable: 0,
  other_drains: 0,
};

export interface Claim {
  executions: ClaimedExecution[];
  workflows: ClaimedWorkflow[];
  /** Whether some schedule's pause has reached its `until`, so that the schedule must be resumed. */
  has_ended_pause: boolean;
  /** Whether the inbox has entries. The claim has left the executions that those may change. */
  has_unread_entries?: boolean;
  /** The turn of the last tenant served. Passing it to the next claim continues the rotation. */
  turn: number;
  backlog: BacklogReport;
}

export interface ClaimRequest {
  now: number;
  token: string;
  drain_id: string;
  /** The deployment's address, which helps to tell whether the database is a copy. */
  tickless_url: string;
  /** A lease lasts this long, plus the workflow's timeout if the execution is claimed for `deliver`. */
  lease_margin_secs: number;
  max_rows: number;
  /** To fill batches the claim may exceed `max_rows`, up to this. It never brings more than `max_rows` requests. */
  max_rows_with_batches: number;
  max_bytes: number;
  /** The rotation of tenants starts after this turn. */
  turn: number;
  /** Whether the claim is made ahead of `now`. If so, it leaves the executions that have a limit or an overlap rule. */
  is_early: boolean;
  /** How long the claim's answer will take to arrive. A rate grants no start sooner than this after `now`. */
  travel_ms: number;
  /** Workflow ids and origins that this drain has no room for. */
  passed_over: string[];
  max_drains: number;
  max_in_flight: number;
  /** The most due rows to count for the backlog report. With 0, nothing is counted. */
  count_up_to: number;
  /** An occurrence that was ready before this time is overdue. */
  overdue_before: number;
}

/** On a copy of the database it claims nothing and reports nothing as due, so the drain ends and calls no helper. */
export async function claimDueExecutions(database: Database, request: ClaimRequest): Promise<Claim> {
  return readClaim(await database.one<ClaimRow>(claimStatement(request)), request);
}

/**
 * Settles and then claims, in one transaction. That cannot deadlock, because the claim never waits for a lock. If it
 * fails, either both have been written or neither has.
 */
export async function settleAndClaim(
  database: Database,
  { now, outcomes, advances }: { now: number; outcomes: FencedOutcome[]; advances: Advance[] },
  request: ClaimRequest,
): Promise<{ claim: Claim; due: number[] }> {
  const statements = [settleStatement(now, outcomes, advances), claimStatement(request)];
  const [[{ written }], [row]] = await database.batch<[[{ written: Written }], [ClaimRow]]>(statements);
  return { claim: readClaim(row, request), due: written.due };
}

interface ClaimRow {
  claim: (Claim & { working_days: WorkingDays[] }) | null;
}

function claimStatement(request: ClaimRequest): Sql {
  return sql`select case when not ${isCopy(request.tickless_url)}
    then ${FUNCTIONS}.claim_due_executions(${JSON.stringify(request)}) end as claim`;
}

function readClaim({ claim }: ClaimRow, request: ClaimRequest): Claim {
  if (!claim) return { executions: [], workflows: [], has_ended_pause: false, turn: request.turn, backlog: NO_BACKLOG };
  shareWorkingDays(claim.executions, claim.working_days);
  return claim;
}

/** Starts a suspended compute, so that the claim does not wait for it. */
export async function ping(database: Database): Promise<void> {
  await database.query(sql`select 1`);
}
