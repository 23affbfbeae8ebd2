// What a run leaves for the checker. All times are true ones, counted from the start of the run.
import type { Fault } from "./fault-kinds.js";
import type { Plan } from "./plan.js";
import type { Action } from "./plan-calls.js";
import type { AppWrite } from "./transactions.js";
import type { LimitEdit } from "./workflows.js";

/** One fault, and what it hit. */
export interface Strike {
  fault: Fault;
  at: number;
  until: number;
  /** The invocation that died, whose call failed, or that published the wake. */
  invocation?: number;
  /** The seconds whose wakes were lost or held up. */
  slots?: number[];
  /** Whether a helper's wake was. */
  hitHelper?: boolean;
  /** The call of a sender object whose answers did not reach the invocation. */
  objectCall?: number;
}

/** A request, or one item of a batch, as its consumer saw it. */
export interface Delivery {
  id: string;
  key: string;
  workflow: string;
  url: string;
  trigger: string;
  occurrence: number;
  attempt: number;
  at: number;
  /** The invocation that claimed it, and the call of a sender object that made the request, if one did. */
  sender: number;
  objectCall?: number;
  /** A timer's content. */
  revision?: number;
  /** What the sender's clock showed. */
  senderTime: number;
  /** When the consumer stopped working on it, or the sender stopped waiting. */
  busyUntil: number;
  said: "success" | "failure" | "give-up" | "snooze" | "nothing";
  /** How its consumer misbehaved. */
  fault?: Fault;
  /** The consumer's report, if it made one by callback. */
  callback?: Answer;
  /** The batch that it came in. `failedWhole` means that its consumer gave no verdict on this execution by itself. */
  batch?: { id: string; size: number; failedWhole?: boolean };
}

/** An execution as its table holds it. */
export interface RowState {
  id: string;
  key: string;
  workflow: string;
  trigger: string;
  occurrence: number;
  attempt: number;
  status: string;
  dueAt: number | null;
  isLeased: boolean;
  /** Whether its schedule's pause holds it. */
  isHeld: boolean;
  /** Whether it waits in the queue of a rate or a concurrency. */
  isAtGate: boolean;
}

/** A write that was committed, whether or not its answer reached the scheduler. */
export type Change = RowState & { at: number; invocation: number };

/** Repeated until it got an answer other than a 5xx. It took effect, if at all, between its two times. */
export interface Answer {
  sentAt: number;
  answeredAt: number;
  /** Set for a call through the inbox, which counts as answered only when it has been applied. */
  committedAt?: number;
  tries: number;
  status: number;
  warnings?: string[];
  /** Whether an edit of working days said that it had not yet reached every schedule. */
  isReplanning?: boolean;
}

export type ApiCall = Action & Answer & { key: string; executionId?: string };

/** A message that QStash queued. */
export interface Wake {
  at: number;
  slot: number;
  isHelper: boolean;
  publisher: number;
  /** The invocations that its deliveries started. */
  servedBy: number[];
}

/** An execution as the API lists it. */
export interface Row {
  id: string;
  key: string;
  trigger: string;
  status: string;
  occurrence: number;
  startedAt: number | null;
  finishedAt: number | null;
  missedCount: number;
  /** The last occurrence that it stands for. */
  lastOccurrence: number;
  waitingFor: string | null;
  error: string | null;
}

export interface SequenceRecord {
  key: string;
  /** Each start of a step's code. The consumer had last asked Tickless at `askedAt`, and had its answer at `heardAt`. */
  runs: { name: string; attempt: number; at: number; askedAt: number; heardAt: number }[];
  /** Each report of a step that Tickless accepted. */
  receipts: { name: string; status: string; attempt: number; sentAt: number; at: number }[];
  /** Each time that a step gave the function its result, replays included. */
  passed: { name: string; result: unknown; at: number }[];
  calls: (Answer & { action: string; number: number })[];
  execution: {
    status: string;
    error: string | null;
    steps: {
      name: string;
      status: string;
      result: { data?: number } | null;
      startedAt: number;
      until: number | null;
    }[];
  } | null;
}

export interface Evidence {
  plan: Plan;
  strikes: Strike[];
  deliveries: Delivery[];
  changes: Change[];
  /** The changes that granted an attempt. */
  claims: Change[];
  calls: ApiCall[];
  holds: (Answer & { action: "pause" | "resume" })[];
  limitEdits: (LimitEdit & Answer)[];
  /** The batches of the steady load. Its timers are too far off to show anywhere else but in `schedules`. */
  loadWrites: (Answer & { keys: string[]; runAt: number })[];
  /** What the app committed to the inbox. */
  entries: { committedAt: number; isNudged: boolean; readAt: number | null }[];
  /** The writes of its stories, in the order in which they were committed or answered. */
  appWrites: AppWrite[];
  sequences: SequenceRecord[];
  wakes: Wake[];
  /** The invocations that the cron trigger started. */
  ticks: number[];
  /** Errors that no injected fault explains. */
  surprises: string[];
  history: Row[];
  schedules: { key: string; status: string; nextRunAt: number | null; pauseReason: string | null }[];
  endedAt: number;
}

export function emptyEvidence(plan: Plan): Evidence {
  const seen = { strikes: [], deliveries: [], changes: [], claims: [], calls: [], holds: [], wakes: [], ticks: [] };
  return {
    plan,
    ...seen,
    limitEdits: [],
    loadWrites: [],
    entries: [],
    appWrites: [],
    sequences: [],
    surprises: [],
    history: [],
    schedules: [],
    endedAt: 0,
  };
}
