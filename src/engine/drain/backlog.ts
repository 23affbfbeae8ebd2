// These functions update what a drain knows of unclaimed work after each claim and each settle.
import type { Claim, ClaimRequest } from "../../store/executions/claim.js";
import type { Backlog } from "./state.js";
import { CONTENDED_DELAYS_MS } from "./tuning.js";

export function unknownBacklog(firstLookAt: number): Backlog {
  return {
    lookAt: [firstLookAt],
    passedOver: [],
    isAnyFull: false,
    isAnyDue: false,
    contendedClaims: 0,
    withoutRequest: 0,
    rows: 0,
    startable: 0,
    otherDrains: 0,
    isCounted: false,
  };
}

export function hasGivenUpOnLockedRows({ contendedClaims }: Backlog): boolean {
  return contendedClaims > CONTENDED_DELAYS_MS.length;
}

/** Whether due rows were left because their destination had no room, either in this drain or across all drains. */
export function isBlocked({ passedOver, isAnyFull }: Backlog): boolean {
  return passedOver.length > 0 || isAnyFull;
}

export function afterClaim(
  before: Backlog,
  request: ClaimRequest,
  claim: Claim,
  { requests, answeredAt }: { requests: number; answeredAt: number },
): Backlog {
  const { has_more, is_any_full, next_gate_at, rows, startable, other_drains } = claim.backlog;
  const taken = claim.executions.length;
  const hasMore = has_more || (next_gate_at !== null && next_gate_at <= request.now);
  const isContended = hasMore && taken === 0 && request.max_rows > 0 && !request.is_early;
  const delay = isContended ? CONTENDED_DELAYS_MS[before.contendedClaims] : 0;
  // The delay counts from the answer. Otherwise claims that take longer than it would follow each other without a pause.
  const againAt = isContended ? Math.max(answeredAt, request.now) : request.now;
  const later = before.lookAt.filter((time) => time > request.now);
  const mayRemain = hasMore || request.passed_over.length > 0;
  const figures =
    request.count_up_to > 0
      ? { rows, startable, otherDrains: other_drains, isCounted: true }
      : { rows: mayRemain ? Math.max(before.rows - taken, 0) : 0, startable: Math.max(before.startable - taken, 0) };
  return {
    ...before,
    ...figures,
    lookAt: hasMore && delay !== undefined ? [...later, againAt + delay] : later,
    passedOver: request.passed_over,
    isAnyFull: is_any_full,
    isAnyDue: mayRemain || is_any_full,
    contendedClaims: isContended ? before.contendedClaims + 1 : 0,
    withoutRequest: taken - requests,
  };
}

/**
 * `mayHaveBlockedOthers` means that other drains' claims may have left rows because this drain's leases filled a limit.
 * Those drains do not come back, so this one must claim again or the rows would wait for the tick.
 */
export function afterSettle(
  before: Backlog,
  settled: { now: number; handedBack: number; isAnyDue: boolean; mayHaveBlockedOthers: boolean },
): Backlog {
  const { now, handedBack, isAnyDue, mayHaveBlockedOthers } = settled;
  const looksAgain = isAnyDue && (mayHaveBlockedOthers || before.isAnyFull);
  return {
    ...before,
    lookAt: looksAgain ? [...before.lookAt, now] : before.lookAt,
    isAnyDue,
    withoutRequest: handedBack > 0 ? 0 : before.withoutRequest,
    rows: before.rows + handedBack,
    startable: before.startable + handedBack,
  };
}
