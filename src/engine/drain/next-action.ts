// This file makes every decision of a drain, as a pure function from what the drain knows to what it does next.
import { RESERVED_CALLS } from "../budget.js";
import { isBlocked } from "./backlog.js";
import type { DrainState, QueueState } from "./state.js";

export type Action =
  | { do: "hand_back" }
  | { do: "settle" }
  | { do: "stop_claiming" }
  | { do: "call_helpers"; count: number }
  | { do: "call_successor" }
  | { do: "claim"; rows: number; countsBacklog: boolean }
  /** The wait also ends as soon as a request or a turn of the planner does. */
  | { do: "wait"; until: number }
  | { do: "finish" };

const NEVER = Number.POSITIVE_INFINITY;
const MAX_CLAIM_ROWS = 250;
export const MAX_CLAIM_BYTES = 2 * 1024 * 1024;
const MAX_HELD_BYTES = 2 * MAX_CLAIM_BYTES;
const MAX_PACED_JOBS = 2000;
/** While jobs wait for room, the drain checks this often whether they are stuck. */
const POLL_MS = 100;
/**
 * A drain up to this width claims a second's work ahead, to save queries. If a wider drain did so, it would hold rows
 * that helpers could have started.
 */
const NARROW = 5;
/** Helpers are called until each drain has about this much work. */
const SECS_OF_WORK = 3;
const MAX_SUCCESSOR_DELAY_MS = 5000;

export const FULL_AT_OUTCOMES = 250;
const FULL_AT_BYTES = 2 * 1024 * 1024;
/** A write costs three subrequests: a touch, a settle and a publish. Three more must remain for the last write. */
const CALLS_FOR_TWO_WRITES = 6;
const PLENTY_OF_CALLS = 500;
/** How long outcomes gather before they are written. */
const GATHER_MS = {
  freeingConcurrency: 4,
  /** When a claim is due too, it goes first and uses the concurrency that the last settle freed. */
  freeingConcurrencyBehindClaim: 30,
  blocked: 100,
  /** The usual wait is short enough for an every-second schedule to have its next slot armed in time. */
  usual: 300,
  /** During a backlog many narrow drains share the database, and nothing waits for most of their outcomes. */
  narrowBacklog: 1200,
  /** A drain that is short of subrequests waits longest, but must still settle before the leases end. */
  shortOfCalls: 3300,
};

export function nextAction(state: DrainState): Action {
  const { now, phase, queue, backlog } = state;
  if (queue.stranded > 0 || (phase === "failed" && queue.waiting + queue.paced > 0)) return { do: "hand_back" };
  const settleAt = settleTime(state);
  if (settleAt <= now) return { do: "settle" };
  if (phase === "claiming" && isBudgetSpent(state)) return { do: "stop_claiming" };

  const helpersAt = helpersTime(state);
  if (helpersAt <= now && backlog.isCounted) return { do: "call_helpers", count: helpersWanted(state) };
  const successorAt = state.successorAt === null ? NEVER : isIdle(state) ? now : state.successorAt;
  if (successorAt <= now) return { do: "call_successor" };

  const claimAt = claimTime(state);
  if (claimAt <= now || helpersAt <= now) {
    const countsBacklog = !state.isHelper && (state.claims === 0 || helpersAt <= now);
    return { do: "claim", rows: hasRoomToClaim(queue) ? claimSize(state) : 0, countsBacklog };
  }
  if (isIdle(state) && claimAt === NEVER) return { do: "finish" };
  const pollAt = queue.waiting > 0 ? now + POLL_MS : NEVER;
  return { do: "wait", until: Math.min(settleAt, helpersAt, successorAt, claimAt, pollAt) };
}

/** Whether the drain would soon start an execution that became due now. If not, that execution needs a wake as well. */
export function hasRoomToSpare({ phase, queue }: DrainState): boolean {
  return (
    phase === "claiming" && queue.waiting === 0 && queue.inFlight <= queue.width / 2 && queue.bytes < MAX_HELD_BYTES
  );
}

/**
 * A drain that holds leases counts against the limit on drains, so its successor may be allowed to claim nothing. A
 * helper with slow requests therefore gives them time to end before it calls its successor.
 */
export function successorDelay({ isHelper, queue }: DrainState): number {
  return isHelper && (queue.startsPerSec ?? 0) < queue.width ? MAX_SUCCESSOR_DELAY_MS : 0;
}

function isIdle({ planning, queue }: DrainState): boolean {
  return queue.inFlight + queue.waiting + queue.paced + planning === 0;
}

function spareCalls({ left, queue }: DrainState): number {
  return left.calls - queue.waiting - queue.paced - queue.inFlight - RESERVED_CALLS;
}

function isBudgetSpent(state: DrainState): boolean {
  return state.left.executions <= 0 || state.left.claimingMs <= 0 || spareCalls(state) < 2;
}

function settleTime(state: DrainState): number {
  const { buffer, backlog, left, now, queue } = state;
  if (!buffer) return NEVER;
  if (isIdle(state) || buffer.hasHandBacks) return now;
  if (spareCalls(state) <= 0) {
    // The drain is short of subrequests, so it settles less often. It still does not wait for its slowest request,
    // because the leases of the finished ones could end first.
    if (queue.waiting > 0 || left.calls < CALLS_FOR_TWO_WRITES) return NEVER;
    return buffer.oldestAt + (buffer.hasAdvances ? GATHER_MS.usual : GATHER_MS.shortOfCalls);
  }
  if (buffer.outcomes >= FULL_AT_OUTCOMES || buffer.bytes >= FULL_AT_BYTES) return now;
  if (left.calls >= PLENTY_OF_CALLS && buffer.freedConcurrencyAt !== null) {
    return (
      buffer.freedConcurrencyAt +
      GATHER_MS[claimTime(state) <= now ? "freeingConcurrencyBehindClaim" : "freeingConcurrency"]
    );
  }
  if (left.calls >= PLENTY_OF_CALLS && backlog.isAnyFull) return buffer.oldestAt + GATHER_MS.blocked;
  const canWait = queue.width <= NARROW && backlog.rows > 0 && buffer.soonestDue > buffer.oldestAt + 3000;
  return buffer.oldestAt + (canWait ? GATHER_MS.narrowBacklog : GATHER_MS.usual);
}

function claimTime({ backlog, now, phase, queue }: DrainState): number {
  if (phase !== "claiming" || !hasRoomToClaim(queue)) return NEVER;
  const hasRoomAgain = backlog.passedOver.some((destination) => !queue.withoutRoom.includes(destination));
  return hasRoomAgain ? now : Math.min(...backlog.lookAt);
}

/** How many jobs to keep ready, so that the queue has work while the claim after this one is being made. */
function claimAhead({ startsPerSec, width }: QueueState): number {
  return Math.min((startsPerSec ?? 0) * (width <= NARROW ? 1 : 0.2), MAX_CLAIM_ROWS);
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
  // With only a few connections, the first claim takes several times that many: most consumers answer quickly, and each
  // claim costs a query. Any other drain takes only what it could start at once for one slow consumer.
  return queue.width <= NARROW && !isHelper ? 4 * queue.width : sharedWidth(queue.width);
}

function claimSize(state: DrainState): number {
  // Rows that need no request, such as those to be parked, take no room in the queue. Doubling the claim gets through a
  // long run of them in few queries. The claim that reaches the end of the run brings surplus jobs.
  const wanted = Math.max(jobsWanted(state), 2 * state.backlog.withoutRequest);
  return Math.min(wanted, MAX_CLAIM_ROWS, state.left.executions, spareCalls(state) - 1);
}

/**
 * The part of the width that any workflow may fill. The remainder is kept for workflows that answer promptly and for
 * each workflow's first request, or one slow endpoint would delay all the others (P8).
 */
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
  // A helper that has not arrived yet holds no lease, so the claim's count of drains leaves it out.
  const others = Math.max(backlog.otherDrains, helpers.called);
  const startsPerSec = phase === "claiming" && queue.withoutRoom.length === 0 ? (queue.startsPerSec ?? 0) : 0;
  const atOnce = sharedWidth(queue.width);
  const perDrain = Math.min(Math.max(startsPerSec * SECS_OF_WORK, atOnce), executionsPerDrain);
  // If this drain's requests are not finishing, the other drains are probably full too, so they do not count as help.
  const needed = Math.ceil(backlog.rows / perDrain) - (startsPerSec > 0 ? 1 + others : 0);
  return Math.max(Math.min(needed, Math.ceil(backlog.startable / atOnce), maxDrains - 1 - others), 0);
}
