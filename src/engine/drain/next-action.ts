// Every decision of a drain: a pure function from what it knows to what it does next.
import { RESERVED_CALLS } from "../budget.js";
import { isBlocked } from "./backlog.js";
import type { DrainState, QueueState } from "./state.js";

export type Action =
  | { do: "hand_back" }
  | { do: "settle" }
  | { do: "stop_claiming" }
  | { do: "call_helpers"; count: number }
  | { do: "call_successor" }
  | { do: "claim"; rows: number; counts: boolean }
  /** Or until a request ends, if that is sooner. */
  | { do: "wait"; until: number }
  | { do: "finish" };

const NEVER = Number.POSITIVE_INFINITY;
const MAX_CLAIM_ROWS = 250;
export const MAX_CLAIM_BYTES = 2 * 1024 * 1024;
const MAX_HELD_BYTES = 2 * MAX_CLAIM_BYTES;
const MAX_PACED_JOBS = 2000;
/** How often a queue with no room is checked for being stuck. */
const POLL_MS = 100;
/** Up to this width a drain claims a second's work ahead, to save queries. A wider one would hoard it. */
const NARROW = 5;
/** Helpers are called until each drain has about this much work. */
const SECS_OF_WORK = 3;
const MAX_SUCCESSOR_DELAY_MS = 5000;

export const FULL_AT_OUTCOMES = 250;
const FULL_AT_BYTES = 2 * 1024 * 1024;
/** A touch, a settle and a publish, and the same again for the last write. */
const CALLS_FOR_TWO_WRITES = 6;
const PLENTY_OF_CALLS = 500;
/** How long outcomes gather before they are written. */
const LINGER_MS = {
  freeingPlaces: 4,
  /** The places that the last write freed are filled first. */
  freeingPlacesBehindClaim: 30,
  blocked: 100,
  /** Short enough for an every-second schedule to have its next slot armed in time. */
  usual: 300,
  /** Behind a backlog nothing waits for most outcomes, and many narrow drains share the database. */
  narrowBacklog: 1200,
  /** Inside the 5 s that a lease has left at the least. */
  shortOfCalls: 3300,
};

export function nextAction(state: DrainState): Action {
  const { now, phase, queue, backlog } = state;
  if (queue.stranded > 0 || (phase === "failed" && queue.waiting + queue.paced > 0)) return { do: "hand_back" };
  const settleAt = settleTime(state);
  if (settleAt <= now) return { do: "settle" };
  if (phase === "claiming" && isSpent(state)) return { do: "stop_claiming" };

  const helpersAt = helpersTime(state);
  if (helpersAt <= now && backlog.isCounted) return { do: "call_helpers", count: helpersWanted(state) };
  const successorAt = state.successorAt === null ? NEVER : isIdle(queue) ? now : state.successorAt;
  if (successorAt <= now) return { do: "call_successor" };

  const claimAt = claimTime(state);
  if (claimAt <= now || helpersAt <= now) {
    const counts = !state.isHelper && (state.claims === 0 || helpersAt <= now);
    return { do: "claim", rows: hasRoomToClaim(queue) ? claimSize(state) : 0, counts };
  }
  if (isIdle(queue) && claimAt === NEVER) return { do: "finish" };
  const pollAt = queue.waiting > 0 ? now + POLL_MS : NEVER;
  return { do: "wait", until: Math.min(settleAt, helpersAt, successorAt, claimAt, pollAt) };
}

/** Whether the drain can be trusted to start soon what becomes due now. If not, that needs a wake as well. */
export function hasRoomToSpare({ phase, queue }: DrainState): boolean {
  return (
    phase === "claiming" && queue.waiting === 0 && queue.inFlight <= queue.width / 2 && queue.bytes < MAX_HELD_BYTES
  );
}

/** While a drain holds leases its successor may be turned away, so a slow helper lets its requests end first. */
export function successorDelay({ isHelper, queue }: DrainState): number {
  return isHelper && (queue.pace ?? 0) < queue.width ? MAX_SUCCESSOR_DELAY_MS : 0;
}

function isIdle({ inFlight, waiting, paced }: QueueState): boolean {
  return inFlight + waiting + paced === 0;
}

function spareCalls({ left, queue }: DrainState): number {
  return left.calls - queue.waiting - queue.paced - queue.inFlight - RESERVED_CALLS;
}

function isSpent(state: DrainState): boolean {
  return state.left.executions <= 0 || state.left.claimingMs <= 0 || spareCalls(state) < 2;
}

function settleTime(state: DrainState): number {
  const { buffer, backlog, left, now, queue } = state;
  if (!buffer) return NEVER;
  if (isIdle(queue) || buffer.hasHandBacks) return now;
  if (spareCalls(state) <= 0) {
    // Writes are fewer, but never wait for the slowest request, which may outlast other leases.
    if (queue.waiting > 0 || left.calls < CALLS_FOR_TWO_WRITES) return NEVER;
    return buffer.oldestAt + (buffer.hasAdvances ? LINGER_MS.usual : LINGER_MS.shortOfCalls);
  }
  if (buffer.outcomes >= FULL_AT_OUTCOMES || buffer.bytes >= FULL_AT_BYTES) return now;
  if (left.calls >= PLENTY_OF_CALLS && buffer.freedPlaceAt !== null) {
    return buffer.freedPlaceAt + LINGER_MS[claimTime(state) <= now ? "freeingPlacesBehindClaim" : "freeingPlaces"];
  }
  if (left.calls >= PLENTY_OF_CALLS && backlog.isAnyFull) return buffer.oldestAt + LINGER_MS.blocked;
  const canWait = queue.width <= NARROW && backlog.rows > 0 && buffer.soonestDue > buffer.oldestAt + 3000;
  return buffer.oldestAt + (canWait ? LINGER_MS.narrowBacklog : LINGER_MS.usual);
}

function claimTime({ backlog, now, phase, queue }: DrainState): number {
  if (phase !== "claiming" || !hasRoomToClaim(queue)) return NEVER;
  const hasRoomAgain = backlog.passedOver.some((destination) => !queue.withoutRoom.includes(destination));
  return hasRoomAgain ? now : Math.min(...backlog.lookAt);
}

/** How many jobs will start while the claim after this one is being made. */
function claimAhead({ pace, width }: QueueState): number {
  return Math.min((pace ?? 0) * (width <= NARROW ? 1 : 0.2), MAX_CLAIM_ROWS);
}

/** The next batch is claimed while the last is still being sent, so that the queue does not run dry. */
function hasRoomToClaim(queue: QueueState): boolean {
  if (queue.bytes >= MAX_HELD_BYTES || queue.paced >= MAX_PACED_JOBS) return false;
  if (queue.waiting === 0 && queue.inFlight < queue.width) return true;
  return claimAhead(queue) > NARROW && queue.waiting < claimAhead(queue) / 4;
}

/** How many jobs the next claim should bring. */
export function jobsWanted({ claims, isHelper, queue }: DrainState): number {
  if (claims > 0) return Math.max(Math.ceil(Math.max(queue.width - queue.inFlight, claimAhead(queue))), 1);
  // A narrow drain bets on a prompt consumer. Any other takes what one slow consumer can start at once.
  return queue.width <= NARROW && !isHelper ? 4 * queue.width : sharedWidth(queue.width);
}

function claimSize(state: DrainState): number {
  // Rows that need no request take no room, and doubling gets through many. When they end, it brings surplus jobs.
  const wanted = Math.max(jobsWanted(state), 2 * state.backlog.withoutRequest);
  return Math.min(wanted, MAX_CLAIM_ROWS, state.left.executions, spareCalls(state) - 1);
}

/** P8: the rest of the width is kept for prompt workflows, and for the first request of any other. */
export function sharedWidth(width: number): number {
  return width - Math.ceil(width / 25);
}

function helpersTime({ backlog, helpers, isHelper, now, phase }: DrainState): number {
  if (isHelper || phase === "failed") return NEVER;
  if (phase === "stopped") return backlog.isCounted && backlog.rows > 0 ? now : NEVER;
  const isLeftDue = backlog.rows > 0 || (!backlog.isCounted && backlog.isAnyDue && !isBlocked(backlog));
  return isLeftDue ? helpers.nextAt : NEVER;
}

function helpersWanted({ backlog, executionsPerDrain, helpers, maxDrains, phase, queue }: DrainState): number {
  // Helpers still on their way hold no lease yet.
  const others = Math.max(backlog.otherDrains, helpers.called);
  const pace = phase === "claiming" && queue.withoutRoom.length === 0 ? (queue.pace ?? 0) : 0;
  const atOnce = sharedWidth(queue.width);
  const perDrain = Math.min(Math.max(pace * SECS_OF_WORK, atOnce), executionsPerDrain);
  // If this drain is not moving, the others are likely full too, and no help.
  const needed = Math.ceil(backlog.rows / perDrain) - (pace > 0 ? 1 + others : 0);
  return Math.max(Math.min(needed, Math.ceil(backlog.startable / atOnce), maxDrains - 1 - others), 0);
}
