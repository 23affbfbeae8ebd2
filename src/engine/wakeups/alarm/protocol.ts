/**
 * The arrangement for a Worker that has only Postgres. Objects of the class `TicklessClock` play two parts:
 *
 * - One is the *clock*. It keeps what Redis and QStash would: the coming slots, the dirty mark and the heartbeat. Its
 *   alarm rings shortly before each slot, and it then gives that slot to a runner. It never waits for a consumer.
 * - A *runner* drains, in the handler of its own alarm. There it has 15 minutes and six connections, and no caller has
 *   to stay awake, and be billed, until it ends.
 *
 * During a deploy the two sides of a call can be of different releases, so a change to these shapes needs a new name.
 */
import { type ObjectNamespace, postToObject } from "../../durable-objects.js";
import type { ClockSettings } from "../../settings.js";
import type { WarmState, Window } from "../cron-tick.js";
import type { Snapshot } from "../metrics-snapshot.js";
import type { CopyCheck } from "../wakeups.js";

/** What the clock can be asked. */
export interface ClockCalls {
  /** Marks the window dirty, and adds these slots. Answers how many were new. */
  write(change: { touches: boolean; slots: number[] }): number;
  callHelpers(count: number): null;
  read(nothing: null): WarmState;
  /** Sets the alarm again. If the tick need not sweep, it stores the heartbeat and answers why not. */
  beginTick(nothing: null): "idle" | "copy" | "sweep";
  /** Stores a sweep and the heartbeat. Answers how many slots were new. */
  endTick(window: Window): number;
  storeCopyCheck(check: CopyCheck): null;
  readSnapshot(nothing: null): { snapshot: Snapshot | null; heartbeat: number | null };
  storeSnapshot(snapshot: Snapshot): null;
  sendProbe(id: string): null;
  markProbed(id: string): null;
  readProbe(id: string): number | null;
}

export interface Job {
  cause: "slot" | "helper" | "probe";
  notBefore: number;
  /** When the clock marked the window dirty for this job, which spares the runner a call. */
  touchedAt?: number;
  probe?: string;
  /** Whether the runner will never be called again, and so must leave nothing stored. */
  isLast?: true;
}

interface Calls extends ClockCalls {
  /** The one call of a runner. Answers false if it has a job already. */
  take(job: Job): boolean;
}

export type CallName = keyof Calls;
export type Argument<Name extends CallName> = Parameters<Calls[Name]>[0];
export type Answer<Name extends CallName> = ReturnType<Calls[Name]>;

/** As much of an object's storage as is used. Each `put`, `delete` and `setAlarm` is billed as a row. */
export interface ObjectStorage {
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<unknown>;
  deleteAll(): Promise<void>;
  setAlarm(time: number): Promise<void>;
}

/** Calls the object that has this id. */
export async function callObject<Name extends CallName>(
  { namespace, location }: ClockSettings,
  id: ReturnType<ObjectNamespace["idFromName"]>,
  name: Name,
  argument: Argument<Name>,
  signal: AbortSignal,
): Promise<Answer<Name>> {
  const response = await postToObject({ namespace, id, location }, `/${name}`, JSON.stringify(argument), signal);
  if (response.ok) return response.json();
  await response.body?.cancel();
  throw new Error(`the object answered HTTP ${response.status}`);
}
