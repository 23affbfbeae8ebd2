// These types hold all that a drain knows when it decides what to do next. Only one module writes each part.

/** The send queue writes this part. */
export interface QueueState {
  width: number;
  inFlight: number;
  /** Jobs that wait for room. */
  waiting: number;
  /** Jobs that wait for the time that a rate gave them. */
  paced: number;
  /** The size of the content of all jobs, whether they are in flight, waiting or paced. */
  bytes: number;
  /** Waiting jobs that will not start soon. */
  stranded: number;
  /** The workflow ids and origins for which this drain can start nothing. Rows claimed for them would only wait. */
  withoutRoom: string[];
  /** How many jobs the drain can start in a second. It is null until enough requests have finished to tell. */
  startsPerSec: number | null;
}

/** The outcome buffer writes this part. */
export interface BufferState {
  oldestAt: number;
  outcomes: number;
  bytes: number;
  hasHandBacks: boolean;
  /** When the first outcome of a workflow with a concurrency limit came. Its parked rows wait until that is written. */
  freedConcurrencyAt: number | null;
  /** The earliest due time among the retries and next occurrences in the buffer. */
  soonestDue: number;
  /** When a settle must begin, or the lease of one of these outcomes could end before it is written. */
  settleBy: number;
}

/** What the drain knows of unclaimed work. The functions of backlog.ts replace it after each claim and settle. */
export interface Backlog {
  /** Times at which something is, or will be, due for this drain to claim. */
  lookAt: number[];
  /** The destinations that the last claim was told to pass over. */
  passedOver: string[];
  /** Whether the last claim met a destination that had no room in any drain. */
  isAnyFull: boolean;
  /** Whether, at the last claim or settle, something was left due. */
  isAnyDue: boolean;
  /** How many claims in a row found due rows but could lock none. */
  contendedClaims: number;
  /** How many rows of the last claim needed no request, such as those being parked. */
  withoutRequest: number;
  /** About how many due rows another drain could claim, and how many it could start. */
  rows: number;
  startable: number;
  otherDrains: number;
  /** Whether the three figures above were counted after the drain last called helpers. */
  isCounted: boolean;
}

export interface DrainState {
  now: number;
  /** A helper was called to share a backlog, and calls no helpers itself. */
  isHelper: boolean;
  /** A drain has `stopped` when its budget is spent, and is `leaving` when its host shuts down. */
  phase: "claiming" | "stopped" | "failed" | "leaving";
  claims: number;
  /** What is left of the budget. */
  left: { calls: number; executions: number; claimingMs: number };
  maxDrains: number;
  /** How many executions a fresh invocation may claim. */
  executionsPerDrain: number;
  helpers: { called: number; nextAt: number };
  queue: QueueState;
  /** How many claimed executions wait for the planner. */
  planning: number;
  buffer: BufferState | null;
  backlog: Backlog;
}
