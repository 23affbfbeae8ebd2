/**
 * This is the interface between the engine and what wakes it. Postgres is the only truth, and an arrangement holds only
 * hints about when to look at it. So a hint may be lost, late or repeated, and a wake that finds nothing is harmless.
 */
import type { Check } from "../../contract/doctor.js";
import type { Snapshot } from "./metrics-snapshot.js";

/** A drain looks at a time nearer than this by itself, because a wake for it may claim before the commit is visible. */
export const TOO_NEAR_MS = 250;

/** One invocation's view of its arrangement. */
export interface Wakeups {
  // Writers and drains call the next three. None of the three throws, because a lost hint only makes work late (P4).

  /** Call it before each commit that can make something due, so that the write is found even if the writer dies. */
  beforeWrite(): Promise<void>;
  /**
   * Call it after the commit, so that something claims at each of these times. A time may have passed, or be far off.
   */
  wakeAt(times: number[]): Promise<void>;
  /** Starts one more drain at once for each id. No id is ever given twice. */
  callHelpers(ids: string[]): Promise<void>;

  /** The watchdog, which finds whatever a lost hint or a dead invocation left behind, and does the chores. */
  tick(): Promise<TickReport>;
  readonly monitor: Monitor;
  /** Present if wakes come as signed requests to the public address. */
  readonly messages?: SignedMessages;
}

/**
 * What `/health`, `/metrics` and the doctor learn without waking Postgres. A call throws if the service that stores the
 * heartbeat does not answer.
 */
export interface Monitor {
  readonly wording: Wording;
  status(): Promise<Status>;
  /** The heartbeat comes along, so that a scrape costs one call. */
  readSnapshot(): Promise<{ snapshot: Snapshot | null; heartbeat: number | null }>;
  storeSnapshot(snapshot: Snapshot): Promise<void>;
  storeCopyCheck(check: CopyCheck): Promise<void>;
  /** The doctor's checks of the arrangement's own parts, ending with its tick. It does not throw. */
  diagnose(isDatabaseReady: Promise<boolean>): Promise<Check[]>;
  /** Sends a wake that only records its arrival. Throws a `TicklessError` that says why, if it cannot. */
  sendProbe(id: string): Promise<void>;
  /** When the probe arrived. */
  readProbe(id: string): Promise<number | null>;
}

/** The names and sentences that differ by arrangement in `/health`, `/metrics` and the doctor. */
export interface Wording {
  /** The service that stores the heartbeat, such as "Redis". */
  keeper: string;
  /** The gauge that says whether that service answered, such as "redis_up". */
  keeperGauge: string;
  /** A sentence on what happens while that service does not answer. */
  withoutKeeper: string;
  /** What to check when no tick finishes, such as "the cron trigger and the database". */
  ifSilent: string;
}

export interface Status {
  /** When a tick last finished. */
  heartbeat: number | null;
  copyCheck: CopyCheck | null;
  /** Whether the process that answers is shutting down, and so should get no more requests. */
  isStopping?: boolean;
}

/** Whether the database was a copy when it was last asked. It lets the tick and `/health` leave Postgres asleep. */
export interface CopyCheck {
  isCopy: boolean;
  at: number;
}

export interface SignedMessages {
  /** Whether the body was signed for this path of the public address. */
  isSigned(path: string, signature: string, body: string): Promise<boolean>;
  /** Serves a wake whose signature has been checked. */
  serve(body: string): Promise<{ duplicate: boolean }>;
}

export interface TickReport {
  /**
   * The paths `idle` and `armed` leave Postgres asleep. `follower` means that another tick was already at work, and
   * `copy` that the database is a copy, on which the tick does nothing.
   */
  path: "idle" | "follower" | "armed" | "swept" | "copy";
  armed: number;
  found_due: boolean;
}
