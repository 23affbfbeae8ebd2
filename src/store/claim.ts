import type { Method, ScopeFields, Trigger } from "../contract/vocabulary.js";
import type { Calendar } from "../core/calendar/index.js";
import type { Database } from "./database.js";
import type { ParkedFor } from "./settle.js";
import { at, sql } from "./sql.js";

/** `lapsed`: its lease or its callback deadline ended. The parking reasons mean that it must wait. */
export type Verdict = "deliver" | "lapsed" | "expired" | "skipped" | ParkedFor;

export interface ClaimedExecution extends ScopeFields {
  id: string;
  verdict: Verdict;
  schedule_id: number;
  workflow_id: string;
  trigger: Trigger;
  scheduled_for: number;
  ready_at: number;
  attempt: number;
  earlier_attempts: number;
  replayed: boolean;
  /** Whether an answer or a callback is on record for this attempt. */
  was_heard: boolean;
  /** Whether its schedule still points at it, and so waits for an advance. */
  is_next: boolean;
  calendar: Calendar;
  is_alert: boolean;
  key: string | null;
  label: string | null;
  max_retries: number;
  retry_delay_secs: number;
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
  /** A JSON object, present when the verdict is `deliver`. */
  content: string | null;
}

export interface ClaimedWorkflow {
  id: string;
  url: string;
  method: Method;
  body: "envelope" | "params";
  sealed: string;
  timeout_secs: number;
  execution_timeout_secs: number;
}

export interface Claim {
  executions: ClaimedExecution[];
  workflows: ClaimedWorkflow[];
  /** Due rows left behind, up to `countLimit`, apart from those of excluded and crowded workflows. */
  remaining: number;
  /** Whether some workflow was passed over because enough older drains are working on it. */
  crowded: boolean;
  other_drains: number;
}

export interface ClaimRequest {
  now: number;
  token: string;
  drainId: string;
  limit: number;
  maxBytes: number;
  excludedWorkflows: string[];
  /** Null skips the check for crowded workflows. */
  maxDrains: number | null;
  countLimit: number;
}

export async function claimDueExecutions(database: Database, request: ClaimRequest): Promise<Claim> {
  const { claim } = await database.one<{ claim: Claim }>(sql`
    select tickless_v2.claim_due_executions(${at(request.now)}, ${request.token}, ${request.drainId}, ${request.limit},
      ${request.maxBytes}, ${request.excludedWorkflows}, ${request.maxDrains}, ${request.countLimit}) as claim`);
  return claim;
}

/** Starts a suspended compute, so that the claim does not wait for it. */
export async function rouse(database: Database): Promise<void> {
  await database.query(sql`select 1`);
}
