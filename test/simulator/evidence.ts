// What a run leaves for the checker. All times are true ones, counted from the start of the run.
import type { Fault } from "./fault-kinds.js";
import type { Action, Plan } from "./plan.js";

export interface Strike {
  fault: Fault;
  at: number;
  until: number;
  invocation?: number;
}

/** A request as its consumer saw it. */
export interface Delivery {
  id: string;
  key: string;
  workflow: string;
  url: string;
  trigger: string;
  occurrence: number;
  attempt: number;
  at: number;
  invocation: number;
  /** What the sender's clock showed. */
  senderTime: number;
  /** When the consumer stopped working on it, or the sender stopped waiting. */
  busyUntil: number;
  said: "success" | "failure" | "give-up" | "nothing";
}

/** An attempt that the database granted, whether or not the answer reached the scheduler. */
export interface Claim {
  id: string;
  key: string;
  workflow: string;
  trigger: string;
  occurrence: number;
  attempt: number;
  at: number;
}

/** Repeated until it got an answer other than a 5xx. It took effect, if at all, between its two times. */
export interface Answer {
  sentAt: number;
  answeredAt: number;
  tries: number;
  status: number;
}

export type ApiCall = Action & Answer & { key: string; executionId?: string };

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

export interface Evidence {
  plan: Plan;
  strikes: Strike[];
  deliveries: Delivery[];
  claims: Claim[];
  calls: ApiCall[];
  holds: (Answer & { action: "pause" | "resume" })[];
  /** Messages that QStash queued, duplicates aside. */
  wakes: { at: number; slot: number; isHelper: boolean }[];
  /** Errors that no injected fault explains. */
  surprises: string[];
  history: Row[];
  schedules: { key: string; status: string; nextRunAt: number | null }[];
  endedAt: number;
}

export function emptyEvidence(plan: Plan): Evidence {
  const seen = { strikes: [], deliveries: [], claims: [], calls: [], holds: [], wakes: [], surprises: [] };
  return { plan, ...seen, history: [], schedules: [], endedAt: 0 };
}
