// This file makes every decision of a drain, as a pure function from what the drain knows to what it does next.
import { RESERVED_CALLS } from "../budget.js";
import { isBlocked } from "./backlog.js";
import type { DrainState, QueueState } from "./state.js";
import {
  BATCH_BYTES,
  BATCH_ROWS,
  CALLS_FOR_TWO_WRITES,
  CLAIM_AGAIN_AT_SHARE,
  CLAIM_AHEAD_SECS,
  CLAIM_GROWTH,
  GATHER_MS,
  MAX_GATHER_MS,
  MAX_HELD_BYTES,
  MAX_QUEUE_WAIT_MS,
  NARROW_FIRST_CLAIM_WIDTHS,
  NARROW_WIDTH,
  PLENTY_OF_CALLS,
  RESERVED_WIDTH_SHARE,
  SECS_OF_WORK_PER_DRAIN,
  STUCK_CHECK_EVERY_MS,
  WORTH_FREEING_SHARE,
} from "./tuning.js";

export type Action =
  | { do: "hand_back" }
  | { do: "settle" }
  | { do: "stop_claiming" }
  | { do: "call_helpers"; count: number }
  | { do: "claim"; rows: number; countsBacklog: boolean; settlesFirst?: true }
  /** The wait also ends as soon as a request or a task of the planner ends. */
  | { do: "wait"; until: number }
  | { do: "finish" };

const NEVER = Number.POSITIVE_INFINITY;

export function nextAction(state: DrainState): Action {
  const { now, phase, queue, backlog } = state;
  if (queue.stranded > 0 || (startsNoMore(phase) && queue.waiting + queue.paced > 0)) return { do: "hand_back" };
  const settleAt = settleTime(state);
  if (settleAt <= now) {
    if (!claimsWithSettle(state)) return { do: "settle" };
    return { do: "claim", rows: claimSize(state), countsBacklog: false, settlesFirst: true };
  }
  if (phase === "claiming" && isBudgetSpent(state)) return { do: "stop_claiming" };

  const helpersAt = helpersTime(state);
  if (helpersAt <= now && backlog.isCounted) return { do: "call_helpers", count: helpersWanted(state) };

  const claimAt = claimTime(state);
  if (claimAt <= now || helpersAt <= now) {
    const countsBacklog = !state.isHelper && (state.claims === 0 || helpersAt <= now);
    return { do: "claim", rows: hasRoomToClaim(queue) ? claimSize(state) : 0, countsBacklog };
  }
  if (isIdle(state) && claimAt === NEVER) return { do: "finish" };
  const pollAt = queue.waiting > 0 ? now + STUCK_CHECK_EVERY_MS : NEVER;
  return { do: "wait", until: Math.min(settleAt, helpersAt, claimAt, pollAt) };
}

/** Whether the drain would soon start an execution that became due now. If not, that execution needs a wake as well. */
export function hasRoomToSpare({ phase, queue }: DrainState): boolean {
  return (
    phase === "claiming" &&
    queue.waiting === 0 &&
    queue.inFlight < sharedWidth(queue.width) &&
    queue.bytes < MAX_HELD_BYTES
  );
}

/** Whether the drain only finishes the requests that are in flight, and hands back its other jobs. */
export function startsNoMore(phase: DrainState["phase"]): boolean {
  return phase === "failed" || phase === "leaving";
}

export function isIdle({ planning, queue }: DrainState): boolean {
  return queue.inFlight + queue.waiting + queue.paced + planning === 0;
}

function spareCalls({ left, queue }: DrainState): number {
  return left.calls - queue.waiting - queue.paced - queue.inFlight - RESERVED_CALLS;
}

/** The claim itself costs a subrequest, and each of its rows may cost another. */
function affordableRows(state: DrainState): number {
  return spareCalls(state) - 1;
}

function isBudgetSpent(state: DrainState): boolean {
  return state.left.executions <= 0 || state.left.claimingMs <= 0 || affordableRows(state) <= 0;
}

function settleTime(state: DrainState): number {
  const { buffer, backlog, left, now, queue } = state;
  if (!buffer) return NEVER;
  if (isIdle(state) || buffer.hasHandBacks) return now;
  if (spareCalls(state) <= 0) {
    // The drain is short of subrequests, so it puts off settling until its last job has started. It does not wait for
    // its slowest request while it can afford a write, because the leases of the finished ones could end first.
    if (left.calls - queue.waiting < CALLS_FOR_TWO_WRITES) return NEVER;
    return queue.waiting > 0 ? buffer.settleBy : buffer.oldestAt + GATHER_MS.usual;
  }
  if (buffer.outcomes >= BATCH_ROWS || buffer.bytes >= BATCH_BYTES) return now;
  if (left.calls >= PLENTY_OF_CALLS && buffer.freedConcurrencyAt !== null) {
    return (
      buffer.freedConcurrencyAt +
      GATHER_MS[claimTime(state) <= now ? "freeingConcurrencyBehindClaim" : "freeingConcurrency"]
    );
  }
  if (left.calls >= PLENTY_OF_CALLS && backlog.isAnyFull) {
    return buffer.oldestAt + GATHER_MS[buffer.outcomes >= queue.inFlight * WORTH_FREEING_SHARE ? "atCeiling" : "usual"];
  }
  // The drain waits the longer time only if, after that wait, as much time again is left to arm what the write makes
  // due.
  const lateAt = buffer.oldestAt + MAX_GATHER_MS;
  const canWait = queue.width <= NARROW_WIDTH && backlog.rows > 0 && buffer.soonestDue > lateAt + MAX_GATHER_MS;
  return canWait ? lateAt : buffer.oldestAt + GATHER_MS.usual;
}

/**
 * At a ceiling, a claim follows each settle to use the room that it freed. In the same query it comes a round trip
 * sooner, and no other drain can have taken that room and left it empty. A drain's last settle goes alone: two such
 * queries at the same time do not see what the other frees, and neither drain would come back for the rows left.
 */
function claimsWithSettle(state: DrainState): boolean {
  const { backlog, buffer, left, phase, queue } = state;
  const mayClaim = phase === "claiming" && !isBudgetSpent(state) && hasRoomToClaim(queue);
  return backlog.isAnyFull && mayClaim && left.calls >= PLENTY_OF_CALLS && !buffer?.hasHandBacks && !isIdle(state);
}

/** The latest time at which a settle can begin and still have all its retries before the outcome's lease ends. */
export function settleDeadline(claimedAt: number, timeoutSecs: number): number {
  return claimedAt + MAX_QUEUE_WAIT_MS + timeoutSecs * 1000 + MAX_GATHER_MS;
}

function claimTime({ backlog, now, phase, queue }: DrainState): number {
  if (phase !== "claiming" || !hasRoomToClaim(queue)) return NEVER;
  const hasRoomAgain = backlog.passedOver.some((destination) => !queue.withoutRoom.includes(destination));
  return hasRoomAgain ? now : Math.min(...backlog.lookAt);
}

/** How many jobs to keep ready, so that the queue has work while the claim after this one is being made. */
function claimAhead({ startsPerSec, width }: QueueState): number {
  return Math.min((startsPerSec ?? 0) * CLAIM_AHEAD_SECS[width <= NARROW_WIDTH ? "narrow" : "wide"], BATCH_ROWS);
}

/** The next batch is claimed while the last is still being sent, so that the queue does not run dry. */
function hasRoomToClaim(queue: QueueState): boolean {
  if (queue.bytes >= MAX_HELD_BYTES) return false;
  if (queue.waiting === 0 && queue.inFlight < queue.width) return true;
  return claimAhead(queue) > NARROW_WIDTH && queue.waiting < claimAhead(queue) * CLAIM_AGAIN_AT_SHARE;
}

/** How many jobs the next claim should bring. */
export function jobsWanted({ claims, isHelper, queue }: DrainState): number {
  if (claims > 0) return Math.max(Math.ceil(Math.max(queue.width - queue.inFlight, claimAhead(queue))), 1);
  if (queue.width <= NARROW_WIDTH && !isHelper) return NARROW_FIRST_CLAIM_WIDTHS * queue.width;
  // Nothing is known of the consumers yet, so the drain takes only what it could start at once for one slow one.
  return sharedWidth(queue.width);
}

function claimSize(state: DrainState): number {
  // Rows that need no request take no room in the queue. So the claims grow while they bring such rows, and the last of
  // them may bring more jobs than were wanted.
  const wanted = Math.max(jobsWanted(state), CLAIM_GROWTH * state.backlog.withoutRequest);
  return Math.min(wanted, BATCH_ROWS, state.left.executions, affordableRows(state));
}

/**
 * The part of the width that any workflow may fill. The remainder is kept for workflows that answer promptly and for
 * each workflow's first request, or one slow endpoint would delay all the others (P8).
 */
export function sharedWidth(width: number): number {
  return width - Math.ceil(width * RESERVED_WIDTH_SHARE);
}

function helpersTime({ backlog, helpers, isHelper, now, phase }: DrainState): number {
  if (isHelper || startsNoMore(phase)) return NEVER;
  if (phase === "stopped") return backlog.isCounted && backlog.rows > 0 ? now : NEVER;
  const isLeftDue = backlog.rows > 0 || (!backlog.isCounted && backlog.isAnyDue && !isBlocked(backlog));
  return isLeftDue ? helpers.nextAt : NEVER;
}

function helpersWanted({ backlog, executionsPerDrain, helpers, maxDrains, phase, queue }: DrainState): number {
  // A helper that has not arrived yet holds no lease, so the claim's count of drains leaves it out.
  const others = Math.max(backlog.otherDrains, helpers.called);
  const startsPerSec = phase === "claiming" && queue.withoutRoom.length === 0 ? (queue.startsPerSec ?? 0) : 0;
  const atOnce = sharedWidth(queue.width);
  const perDrain = Math.min(Math.max(startsPerSec * SECS_OF_WORK_PER_DRAIN, atOnce), executionsPerDrain);
  // If this drain's requests are not finishing, the other drains are probably full too, so they do not count as help.
  const needed = Math.ceil(backlog.rows / perDrain) - (startsPerSec > 0 ? 1 + others : 0);
  return Math.max(Math.min(needed, Math.ceil(backlog.startable / atOnce), maxDrains - 1 - others), 0);
}
