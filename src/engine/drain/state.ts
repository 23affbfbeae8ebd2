// All that a drain knows when it decides what to do next. Each part has one writer.

/** Written by the send queue. */
export interface QueueState {
  width: number;
  inFlight: number;
  /** Jobs that wait for room. */
  waiting: number;
  /** Jobs that wait for the time that a rate gave them. */
  paced: number;
  /** The content of all three. */
  bytes: number;
  /** Waiting jobs that will not start soon. */
  stranded: number;
  /** Workflow ids and origins that can start nothing here, so that claiming more for them would be in vain. */
  withoutRoom: string[];
  /** How many jobs can start in a second, or null until enough have finished. */
  pace: number | null;
}

/** Written by the outcome buffer. Null while it is empty. */
export interface BufferState {
  oldestAt: number;
  outcomes: number;
  bytes: number;
  hasAdvances: boolean;
  hasHandBacks: boolean;
  /** When the first outcome came that a concurrency limit is waiting to hear of. */
  freedPlaceAt: number | null;
  /** The earliest time at which writing it will make something due. */
  soonestDue: number;
}

/** What is known of unclaimed work. Replaced whole by the functions of backlog.ts. */
export interface Backlog {
  /** Times at which something is, or will be, due for this drain to claim. */
  lookAt: number[];
  /** What the last claim was told to pass over. */
  passedOver: string[];
  /** Whether the last claim met a destination that had no room in any drain. */
  isAnyFull: boolean;
  /** Whether, at the last claim or settle, something was left due. */
  isAnyDue: boolean;
  /** Claims in a row that found due rows, but could lock none. */
  contendedClaims: number;
  /** How many rows of the last claim needed no request, such as those being parked. */
  withoutRequest: number;
  /** About how many due rows another drain could claim, and how many it could start. */
  rows: number;
  startable: number;
  otherDrains: number;
  /** Whether those figures are newer than the last call for helpers. */
  isCounted: boolean;
}

export interface DrainState {
  now: number;
  /** A helper was called to share a backlog, and calls no helpers itself. */
  isHelper: boolean;
  phase: "claiming" | "stopped" | "failed";
  claims: number;
  /** What is left of the budget. */
  left: { calls: number; executions: number; claimingMs: number };
  maxDrains: number;
  /** Executions that a fresh invocation may claim. */
  executionsPerDrain: number;
  helpers: { called: number; nextAt: number };
  /** When to call the drain that goes on where this one stopped. */
  successorAt: number | null;
  queue: QueueState;
  buffer: BufferState | null;
  backlog: Backlog;
}
